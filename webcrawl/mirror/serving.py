"""A mirror over http on loopback, for pages whose scripts refuse file://."""

import os
import shutil
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from webcrawl.errors import WebcrawlError
from webcrawl.files.names import at_any_length
from webcrawl.store import copy_files
from webcrawl.store.database import Store
from webcrawl.store.locating import SITE, crawl_folder
from webcrawl.web import media, urls

DEFAULT_PORT = 8000


def mirror_folder(given: Path) -> Path:
    folder = crawl_folder(given) or given
    with Store(folder) as store:
        if not copy_files.entry_points(store):
            raise WebcrawlError(f"{folder} holds no mirror")
    return folder


def listen(folder: Path, port: int | None) -> ThreadingHTTPServer:
    """With no `port`, the default one, or any that is free."""
    try:
        return ThreadingHTTPServer(
            ("127.0.0.1", DEFAULT_PORT if port is None else port), partial(MirrorHandler, folder)
        )
    except (OSError, OverflowError) as error:
        if port is None:
            return listen(folder, 0)
        raise WebcrawlError(f"cannot listen on port {port}: {getattr(error, 'strerror', error)}") from None


class MirrorHandler(BaseHTTPRequestHandler):
    """Serves the mirror's files and nothing else of the folder.

    A script may still ask for an address of the original site, such as `/data?page=2`; the store knows its file.
    """

    protocol_version = "HTTP/1.1"

    def __init__(self, folder: Path, *arguments: Any) -> None:
        self._folder = folder
        super().__init__(*arguments)

    def do_GET(self) -> None:
        asked = unquote(self.path.partition("?")[0])[1:]
        with Store(self._folder) as store:
            path = self._find(store, asked)
            media_type = copy_files.media_type_of(store, path) if path else None
        if not path:
            self.send_error(HTTPStatus.NOT_FOUND)
        elif path == asked or media.type_by_name(path) not in media.HOLDS_REFERENCES:
            self._send_file(path, media_type)
        else:  # its links are relative to where it is kept
            self.send_response(HTTPStatus.FOUND)
            self.send_header("Location", quote(f"/{path}"))
            self.send_header("Content-Length", "0")
            self.end_headers()

    do_HEAD = do_GET  # noqa: N815

    def _find(self, store: Store, asked: str) -> str | None:
        """A file's own path comes first, unless there is a query, which only an original address can have."""
        start = next(iter(copy_files.entry_points(store)), None)
        if not start or self.path == "/":
            return start.path if start else None
        target = "/" + self.path.split("/", 3)[-1] if self.path.startswith(f"/{SITE}/") else self.path
        original = copy_files.path_of(store, urls.address(urls.split(start.url).origin + target) or "")
        own = asked if copy_files.is_listed(store, asked) else None
        return original or own if "?" in self.path else own or original

    def _send_file(self, path: str, media_type: str | None) -> None:
        try:
            body = (at_any_length(self._folder) / path).open("rb")
        except OSError:
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        with body, suppress(ConnectionError):
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Type", media_type or media.type_by_name(path) or "application/octet-stream")
            self.send_header("Content-Length", str(os.fstat(body.fileno()).st_size))
            self.end_headers()
            if self.command == "GET":
                shutil.copyfileobj(body, self.wfile)

    def log_message(self, *_: Any) -> None:
        """A line for each request would only bury the address."""
