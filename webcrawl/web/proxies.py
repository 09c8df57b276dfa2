"""Addresses of proxies, as curl reads them."""

from urllib.parse import quote, unquote, urlsplit

SOCKS = ("socks5", "socks5h", "socks")
SCHEMES = ("http", "https", *SOCKS)


def with_scheme(written: str) -> str:
    return written if "://" in written else f"http://{written}"


def proxy_url(value: object) -> str:
    """Normalise a proxy URL, whose password may be escaped or not. Raises ValueError, without showing the password."""
    scheme, _, rest = with_scheme(str(value).strip()).partition("://")
    credentials, at, place = rest.rpartition("@")
    try:
        parts = urlsplit(f"//{place}")
        if scheme.lower() not in SCHEMES or not parts.hostname or parts.port == 0 or " " in place:
            raise ValueError
    except ValueError:
        raise ValueError("expected http://HOST:PORT or socks5://HOST:PORT") from None
    return f"{scheme.lower()}://{quote(unquote(credentials), safe=':')}{at}{parts.netloc}"


def without_credentials(written: str) -> str:
    scheme, _, rest = with_scheme(written.strip()).partition("://")
    return f"{scheme}://{rest.rpartition('@')[2]}"
