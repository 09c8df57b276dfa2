"""The addresses at which a served copy has each URL: the site's own paths, and other hosts below a prefix."""

import re
from typing import NamedTuple
from urllib.parse import quote

from webcrawl.web import urls

OTHER_HOSTS = "/.webcrawl/"

ABSENT = "X-Webcrawl-Absent"
"""A header that tells the server's own 404 from one that the site gave."""

_ELSEWHERE = re.compile(rf"{re.escape(OTHER_HOSTS)}(https?)/([^/?#]+)(.*)", re.S)


class ServedAddresses(NamedTuple):
    site: str  # the origin that the server stands in for
    local: str  # the server's own origin

    def served(self, url: str) -> str:
        parts = urls.split(url)
        prefix = "" if parts.origin == self.site else f"{OTHER_HOSTS}{parts.scheme}/{parts.host}"
        return self.local + prefix + url.removeprefix(parts.origin)

    def original(self, served: str) -> str | None:
        """Return the real URL for a served URL or request target. A URL on another server is only made canonical."""
        target = served.removeprefix(self.local) if served.startswith(f"{self.local}/") else served
        target = self.as_for_site(target.encode(errors="replace")).decode() if "?" in target else target
        if elsewhere := _ELSEWHERE.fullmatch(target):
            return urls.address(f"{elsewhere[1]}://{elsewhere[2]}{elsewhere[3]}")
        return urls.address(self.site + target if target.startswith("/") else target)

    def as_for_site(self, sent: bytes) -> bytes:
        """Replace the server's origin with the site's in a query or body, where a page may have put its own URL."""
        for safe in ("/:", ""):
            local, site = (quote(f"{origin}/", safe).encode() for origin in (self.local, self.site))
            sent = sent.replace(local, site)
        return sent
