"""A crawl's cookies. They live in memory only."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from http.cookiejar import Cookie, DefaultCookiePolicy
from typing import TYPE_CHECKING

from scrapy import Request
from scrapy.http import Response
from scrapy.http.cookies import CookieJar

if TYPE_CHECKING:
    from tldextract import TLDExtract

_LINE = re.compile(r"(\S+)\s+(true|false)\s+(\S+)\s+(true|false)\s+(?:(-?\d+)(?:\.\d+)?\s+)?(\S+)\s*(.*)", re.I)


@dataclass(frozen=True)
class PlainCookie:
    """A cookie as a file, a browser or another machine has it. A domain that starts with a dot has subdomains."""

    name: str
    value: str
    domain: str
    path: str = "/"
    secure: bool = False
    expires: int | None = None


class Jar:
    def __init__(self) -> None:
        self._jar = CookieJar(DefaultCookiePolicy(strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain))
        self._is_used = False

    def add_header(self, request: Request) -> None:
        if self._is_used:
            self._jar.add_cookie_header(request)

    def accept(self, response: Response, request: Request) -> None:
        for cookie in self._jar.make_cookies(response, request):
            if not (cookie.domain_specified and _is_public_suffix(cookie.domain.lstrip("."))):
                self._jar.set_cookie_if_ok(cookie, request)
                self._is_used = True

    def update(self, cookies: Iterable[PlainCookie]) -> None:
        for each in cookies:
            wide = each.domain.startswith(".") and not each.domain[-1].isdigit() and "." in each.domain[1:]
            domain = each.domain if wide else each.domain.lstrip(".")
            domain += "" if "." in domain else ".local"  # the standard library's name for a host with no dots
            self._jar.set_cookie(
                Cookie(
                    *(0, each.name, each.value, None, False, domain, wide, wide, each.path, True, each.secure),
                    *(each.expires, each.expires is None, None, None, {}),
                )
            )
            self._is_used = True

    def __iter__(self) -> Iterator[PlainCookie]:
        for each in self._jar:
            domain = re.sub(r"^([^.]+)\.local$", r"\1", each.domain)
            yield PlainCookie(each.name, each.value or "", domain, each.path, each.secure, each.expires)


def read_cookies_txt(text: str) -> list[PlainCookie]:
    """Raises ValueError, which names a line and never shows it."""
    cookies = []
    for number, line in enumerate(text.splitlines(), 1):
        line = line.strip().removeprefix("#HttpOnly_")
        if found := None if line.startswith("#") else _LINE.fullmatch(line):
            domain, wide, path, secure, expires, name, value = found.groups()
            domain = "." * (wide.lower() == "true") + re.sub(r"^\.|:\d+$", "", domain.lower())
            cookies.append(
                PlainCookie(name, value, domain, path, secure.lower() == "true", max(int(expires or 0), 0) or None)
            )
        elif line and not line.startswith("#") and (cookies or "\t" in line):
            raise ValueError(f"line {number} is not a cookie in the Netscape cookies.txt format")
    if not cookies:
        raise ValueError("holds no cookies in the Netscape cookies.txt format")
    return cookies


def _is_public_suffix(domain: str) -> bool:
    return not _suffixes()(domain).domain


@cache
def _suffixes() -> "TLDExtract":
    from tldextract import TLDExtract

    # The list that comes with the library: by default it would download another.
    return TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)
