"""Which addresses are not on the public internet."""

import ipaddress
from functools import lru_cache

_NAT64 = ipaddress.ip_network("64:ff9b::/96")


@lru_cache(maxsize=1024)
def is_private(host: str) -> bool:
    if f".{host}".rstrip(".").endswith(".localhost"):
        return True
    address = ip_address(host.strip("[]"))
    if isinstance(address, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(int(address) & 0xFFFFFFFF) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    return address is not None and (not address.is_global or address.is_multicast)


@lru_cache(maxsize=1024)
def ip_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host) if ":" in host or host[-1:].isdigit() else None
    except ValueError:
        return None
