"""What the server answers. All of it comes from the crawl's folder."""

from dataclasses import dataclass, field
from http import HTTPStatus
from pathlib import Path
from urllib.parse import quote, unquote

from webcrawl.files.names import at_any_length
from webcrawl.mirror.serving import stand_ins
from webcrawl.mirror.serving.localizing import Localizer, holds_addresses
from webcrawl.mirror.serving.matching import Asked, recorded_for
from webcrawl.reading.needs_browser import is_empty_shell
from webcrawl.store import copy_files, pages, served
from webcrawl.store.database import Store
from webcrawl.store.locating import SITE
from webcrawl.store.served import Recorded
from webcrawl.web import media, urls
from webcrawl.web.served import ABSENT, ServedAddresses

# Bodies are stored decoded and whole, and the rest would bind this server, or have the browser report to the site.
_NOT_REPEATED = (
    "content-encoding", "content-length", "content-range", "content-security-policy", "transfer-encoding", "connection",
    "keep-alive", "location", "refresh", "strict-transport-security", "alt-svc", "report", "nel", "clear-site-data",
    "cache-control", "expires", "etag", "last-modified", "age", "date", "server", "accept-ranges", "x-frame-options",
    "cross-origin-", "referrer-policy", "content-type", "upgrade",
)  # fmt: skip
_HTML = "text/html; charset=utf-8"


@dataclass
class ServedReply:
    status: int
    body: bytes | Path = b""
    headers: dict[str, str] = field(default_factory=dict)
    is_file_of_copy: bool = False


@dataclass
class Replier:
    store: Store
    addresses: ServedAddresses
    origins: list[str]
    home: str
    repairs_since: float | None = None  # for a repair, which comes before the copy's files are written

    def to(self, target: str, asked: Asked) -> ServedReply:
        if asked.method == "GET" and (file := self._file_of_copy(target)):
            return file
        if target == "/" and asked.method == "GET" and not self._leads_home(asked.url):
            return self._moved(self.home)
        if reply := self._recorded(asked):
            return reply
        for url in self._other_readings(target, asked):
            if recorded_for(self.store, asked._replace(url=url)):
                return self._moved(url, HTTPStatus.TEMPORARY_REDIRECT)
        return self._absent(asked)

    def _file_of_copy(self, target: str) -> ServedReply | None:
        """Each file is also at its path in the folder, as it is on disk."""
        if not target.startswith(f"/{SITE}/"):
            return None
        written = unquote(target.partition("?")[0])[1:]
        own = written if copy_files.is_listed(self.store, written) else None
        # A script in such a file may ask for an address of the site, relative to where the file is.
        url = urls.address(f"{self.addresses.site}/{target.split('/', 3)[-1]}") or ""
        is_in_copy = any(
            path.split("/")[:2] == written.split("/")[:2] for _, path in copy_files.entry_points(self.store)
        )
        original = copy_files.path_of(self.store, url) if is_in_copy else None
        path = original or own if "?" in target else own or original
        if not path or not (file := at_any_length(self.store.folder) / path).is_file():
            return None
        if path != written and media.type_by_name(path) in media.HOLDS_REFERENCES:
            return ServedReply(HTTPStatus.FOUND, headers={"Location": quote(f"/{path}")})  # its links are relative
        media_type = copy_files.media_type_of(self.store, path) or media.type_by_name(path)
        return ServedReply(HTTPStatus.OK, file, {"Content-Type": media_type or "application/octet-stream"}, True)

    def _leads_home(self, url: str) -> bool:
        """Whether the root is a page of the copy. If not, the server's address opens the start page."""
        root = served.at_url(self.store, url)
        return bool(root and (root.digest or root.path))

    def _recorded(self, asked: Asked) -> ServedReply | None:
        recorded = recorded_for(self.store, asked, since=self.repairs_since or 0)
        if recorded and recorded.location:
            if self.addresses.served(recorded.location) == self.addresses.served(asked.url):
                return None
            return self._moved(recorded.location)
        if not recorded or not recorded.digest or not self.store.bodies.has(recorded.digest):
            return None
        if self.repairs_since is None and recorded.path and not self._is_on_disk(recorded.path):
            return None  # what a user deletes from the copy is gone here too
        return self._repeated(recorded, self.store.bodies.get(recorded.digest), asked)

    def _is_on_disk(self, path: str) -> bool:
        return (at_any_length(self.store.folder) / path).is_file()

    def _repeated(self, recorded: Recorded, body: bytes | Path, asked: Asked) -> ServedReply:
        status_line, *lines = recorded.response_head.split("\r\n")
        sent = {name.lower(): value for name, _, value in (line.partition(": ") for line in lines)}
        headers = {name: value for name, value in sent.items() if name and not name.startswith(_NOT_REPEATED)}
        declared = sent.get("content-type", "")
        media_type = recorded.content_type or media.declared_type(declared)
        is_as_declared = media_type in (media.declared_type(declared), media.MANIFEST)
        headers["Content-Type"] = (declared if is_as_declared else media_type) or "application/octet-stream"
        if isinstance(body, bytes) and holds_addresses(media_type):
            localizer = Localizer(self.addresses, self.origins, self._has_page)
            body = localizer.body(body, media_type, is_from_script=asked.is_from_script)
        if "link" in headers:
            headers["link"] = headers["link"].replace(f"<{self.addresses.site}/", f"<{self.addresses.local}/")
        return ServedReply(int(status_line.split()[1]), body, headers)

    def _has_page(self, url: str) -> bool:
        return served.at_url(self.store, url) is not None

    def _moved(self, url: str, status: int = HTTPStatus.FOUND) -> ServedReply:
        return ServedReply(status, headers={"Location": self.addresses.served(url)})

    def _other_readings(self, target: str, asked: Asked) -> list[str]:
        """A path from the root, in another host's file, means that host. A host may be known by its other scheme."""
        parts, referring = urls.split(asked.url), urls.split(asked.referrer).origin
        rest = asked.url.removeprefix(parts.origin)
        origins = [each for each in self.origins if urls.split(each).site == parts.site]
        origins += [referring] if asked.referrer and parts.origin == self.addresses.site else []
        readings = [origin + rest for origin in origins if origin != parts.origin]
        if asked.is_navigation and parts.path != "/" and "?" not in target and not self._has_page(asked.url):
            readings.append(asked.url.removesuffix("/") if target.endswith("/") else f"{asked.url}/")
        return readings

    def _absent(self, asked: Asked) -> ServedReply:
        if not asked.is_navigation:
            return ServedReply(HTTPStatus.NOT_FOUND, b"", {"Content-Type": "text/plain", ABSENT: "yes"})
        if not self._has_page(asked.url) and (shell := self._application_shell(asked.url)):
            return ServedReply(HTTPStatus.NOT_FOUND, shell.body, shell.headers)
        if query := stand_ins.searched_for(asked.url, asked.body):
            results = stand_ins.search_page(self.store, query, self.addresses)
            return ServedReply(HTTPStatus.OK, results, {"Content-Type": _HTML})
        ending = served.ending_of(self.store, asked.url)
        page = stand_ins.missing_page(asked.url, ending.reason if ending else None)
        return ServedReply(HTTPStatus.NOT_FOUND, page, {"Content-Type": _HTML, ABSENT: "yes"})

    def _application_shell(self, url: str) -> ServedReply | None:
        """A single-page application has one page for every route, and its router may know one that no link names."""
        stored, parts = pages.by_url(self.store, self.home), urls.split(url)
        if not stored or parts.origin != self.addresses.site or media.type_by_name(parts.path):
            return None
        page = pages.read(self.store, stored, source=True)
        return self._recorded(Asked("GET", self.home)) if page and is_empty_shell(page) else None
