"""Which addresses are not on the public internet."""

import ipaddress
from functools import lru_cache

_INTERNAL_SUFFIXES = (
    ".internal",
    ".local",
    ".localdomain",
    ".home.arpa",
    ".lan",
    ".home",
    ".corp",
    ".intranet",
    ".svc",
)
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


def is_loopback(host: str) -> bool:
    """Whether a name or address means this machine, whatever any name server says."""
    address = ip_address(host.strip("[]"))
    return address.is_loopback if address else f".{host}".rstrip(".").endswith(".localhost")


def is_internal_name(host: str) -> bool:
    """Whether a name can only exist on a private network: it has no dot, or a suffix that public DNS does not have."""
    name = host.rstrip(".")
    return not ip_address(name.strip("[]")) and ("." not in name or name.endswith(_INTERNAL_SUFFIXES))


@lru_cache(maxsize=1024)
def is_private(host: str) -> bool:
    if is_loopback(host):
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
