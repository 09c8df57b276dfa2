"""URLs as browsers read them, and the one spelling under which a crawl knows each."""

import re
import string
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote, unquote, unquote_to_bytes

from ada_url import URL, join_url

from webcrawl.web.charsets import encode

WEB_SCHEMES = ("http://", "https://")

_PARTS = re.compile(r"([^:]*)://(?:([^/@]*)@)?([^/]*)([^?#]*)(?:\?([^#]*))?")
_PLAIN_PATH = re.compile(r"(/|(?:\.\./)*+)((?:[\w-][\w.-]*+/)*+(?:[\w-][\w.-]*+)?)", re.A)
_ROUTE = re.compile(r"(?:!/?|/)[^/\s]")
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_QUERY = re.compile(r"^([^?#]*\?)([^#]*)")
_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")


class Parts(NamedTuple):
    scheme: str
    host: str  # with its port, unless that is the scheme's default
    path: str
    query: str

    @property
    def hostname(self) -> str:
        return self.host if self.host.endswith("]") else self.host.rsplit(":", 1)[0]

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self.host}"

    @property
    def site(self) -> str:
        """The host, whether or not it is written with `www.`."""
        return self.host.removeprefix("www.")

    @property
    def folder(self) -> str:
        return self.path[: self.path.rfind("/") + 1]


def resolve(reference: str, base: str | None = None, charset: str | None = None) -> str | None:
    """The absolute URL that a browser makes of `reference`, or None if it rejects it.

    `charset` is that of the page which holds the reference: browsers encode the query in it.
    """
    if charset and not reference.isascii() and not charset.lower().startswith("utf"):
        reference = _QUERY.sub(lambda found: found[1] + _encoded(found[2], charset), reference)
    try:
        return join_url(base, reference) if base else URL(reference).href
    except ValueError:
        return None


def _encoded(query: str, charset: str) -> str:
    """A character that the charset lacks is sent as `&#233;`, with its `&`, `#` and `;` percent-encoded."""
    escaped = re.sub(rb"&#(\d+);", rb"%26%23\1%3B", encode(query.strip(), charset))
    return quote(escaped, safe=string.punctuation.replace("#", "") + "\t\r\n")


def canonical(url: str) -> str | None:
    """A resolved web or file URL without fragment, credentials or needless escapes; None for other schemes."""
    found = _PARTS.match(url)
    if not found or found[1] not in ("http", "https", "file"):
        return None
    scheme, _, host, path, query = found.groups()
    if scheme == "file":
        path = quote(unquote_to_bytes(path), safe="/:")  # every spelling of a path names the same file
    elif "%" in path:
        path = _ESCAPE.sub(_plainest_escape, path)
    # The query stays as written, because it may be signed.
    return f"{scheme}://{host}{path}" if query is None else f"{scheme}://{host}{path}?{query}"


def route_in(url: str) -> str:
    """The fragment, if it names a page of an application, as `#/birds` and `#!birds` do."""
    fragment = url.partition("#")[2]
    return f"#{quote(fragment.strip(), safe=string.punctuation)}" if _ROUTE.match(fragment) else ""


def names_route(written: str, page: str) -> bool:
    """Whether a link on `page` leads to a route, or from a route back to the application's front page."""
    return bool(route_in(written)) or ("#" in page and written.endswith(("#/", "#!/")))


def _plainest_escape(escape: re.Match[str]) -> str:
    character = chr(int(escape[0][1:], 16))
    follows_bare_percent = "%" in escape.string[max(escape.start() - 2, 0) : escape.start()]
    return character if character in _UNRESERVED and not follows_bare_percent else escape[0].upper()


def address(reference: str, base: str | None = None, charset: str | None = None) -> str | None:
    """What a crawl would fetch for `reference`: resolved, then made canonical."""
    if reference.startswith(WEB_SCHEMES):
        return _absolute_address(reference, charset)
    place = _place_of(base) if base and reference else None
    return (place and _plain_address(reference, place)) or _parsed_address(reference, base, charset)


@lru_cache(maxsize=8192)  # the pages of a folder share most of their links
def _plain_address(reference: str, place: tuple[str, tuple[str, ...]]) -> str | None:
    """Most links are plain paths, and joining them here is ten times faster than the full parser."""
    if not (plain := _PLAIN_PATH.fullmatch(reference)):
        return None
    origin, folders = place
    kept = () if plain[1] == "/" else folders[: max(len(folders) - len(plain[1]) // 3, 0)]
    return "/".join((origin, *kept, plain[2]))


@lru_cache(maxsize=4096)
def _absolute_address(reference: str, charset: str | None) -> str | None:
    return _parsed_address(reference, None, charset)


def _parsed_address(reference: str, base: str | None, charset: str | None) -> str | None:
    url = resolve(reference, base, charset)
    return canonical(url) if url else None


@lru_cache(maxsize=64)
def _place_of(base: str) -> tuple[str, tuple[str, ...]] | None:
    """The origin and the folders of a resolved URL."""
    folder = canonical(base)
    # A file's path may have a drive, which ".." never leaves, or an escaped slash, which is no folder to the parser.
    if not folder or (folder.startswith("file:") and (folder != base or ":" in folder.removeprefix("file:"))):
        return None
    parts = split(folder)
    return parts.origin, tuple(parts.path.split("/")[1:-1])


@lru_cache(maxsize=4096)
def split(url: str) -> Parts:
    """The parts of a resolved URL."""
    found = _PARTS.match(url)
    return Parts(found[1], found[3], found[4] or "/", found[5] or "") if found else Parts("", "", url, "")


def credentials(url: str) -> tuple[str, str] | None:
    """The user name and password written in a resolved URL."""
    found = _PARTS.match(url)
    if not found or not found[2]:
        return None
    user, _, password = found[2].partition(":")
    return unquote(user), unquote(password)


def without_credentials(text: str) -> str:
    """`text` with the user name and password of each URL in it left out, however the URL is spelled."""
    return re.sub(r"(^|\s|://)[^\s/?#]*@", r"\1", text)
