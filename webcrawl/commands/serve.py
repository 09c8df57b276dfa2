"""`webcrawl serve`: a mirror over http on loopback, for pages whose scripts refuse file://."""

import shutil
import sys
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from webcrawl.commands.parser import Parser
from webcrawl.errors import Exit, WebcrawlError
from webcrawl.mirror.writing import entry_points
from webcrawl.store.database import FILE_NAME, Store
from webcrawl.web import media, urls

DEFAULT_PORT = 8000


class MirrorHandler(BaseHTTPRequestHandler):
    """Serves the mirror's files and nothing else of the folder.

    A script may still ask for an address of the original site, such as `/data?page=2`; the store knows its file.
    """

    protocol_version = "HTTP/1.1"

    def __init__(self, folder: Path, *arguments: Any) -> None:
        self._folder = folder
        super().__init__(*arguments)

    def do_GET(self) -> None:
        with Store(self._folder) as store:
            entries = entry_points(store)
            path = self._exact(store, entries[0][0]) if "?" in self.path else None
            own = unquote(self.path.partition("?")[0])[1:]
            if store.value("SELECT 1 FROM files WHERE path = ?", own) and not path:
                self._send_file(store, own)
            elif path := path or self._exact(store, entries[0][0]) or (entries[0][1] if self.path == "/" else None):
                self._send_or_redirect(store, path, own)
            else:
                self.send_error(HTTPStatus.NOT_FOUND)

    do_HEAD = do_GET  # noqa: N815

    def _exact(self, store: Store, start: str) -> str | None:
        """The file of the original URL that this request stands for."""
        origin = urls.split(start).origin
        _, _, rest = self.path.removeprefix("/site/").partition("/")
        target = f"/{rest}" if self.path.startswith("/site/") else self.path
        if self.path == "/":
            return None
        path: str | None = store.value(
            "SELECT path FROM urls WHERE url = ? AND variant = ''", urls.address(origin + target)
        )
        return path

    def _send_or_redirect(self, store: Store, path: str, asked: str) -> None:
        if path == asked or media.type_by_name(path) not in media.HOLDS_REFERENCES:
            self._send_file(store, path)
            return
        # Its links are relative to where it is kept.
        self.send_response(HTTPStatus.FOUND)
        self.send_header("Location", quote(f"/{path}"))
        self.send_header("Content-Length", "0")
        self.end_headers()

    def _send_file(self, store: Store, path: str) -> None:
        file = self._folder / path
        if not file.is_file():
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        media_type = store.value("SELECT content_type FROM files JOIN pages USING (url_id) WHERE path = ?", path)
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", media_type or media.type_by_name(path) or "application/octet-stream")
        self.send_header("Content-Length", str(file.stat().st_size))
        self.end_headers()
        if self.command == "GET":
            with file.open("rb") as body, suppress(ConnectionError):
                shutil.copyfileobj(body, self.wfile)

    def log_message(self, *_: Any) -> None:
        """A line for each request would only bury the address."""


def main(words: list[str]) -> Exit:
    parser = Parser(prog="webcrawl serve", description="Serve a mirror on this machine only.")
    parser.add_argument("out", type=Path, metavar="OUT", help="The mirror's folder.")
    parser.add_argument("--port", type=int, help=f"Default: {DEFAULT_PORT}, or any free port if that is taken.")
    parsed = parser.parse_args(words)
    if parsed.out.name == "site" and (parsed.out.parent / FILE_NAME).is_file():  # the folder that the summary names
        parsed.out = parsed.out.parent
    with Store(parsed.out) as store:
        if not entry_points(store):
            raise WebcrawlError(f"{parsed.out} holds no mirror")
    with _listen(parsed.out, parsed.port) as server, suppress(KeyboardInterrupt):
        print(
            f"Serving {parsed.out} at http://127.0.0.1:{server.server_port}/ (Ctrl-C stops)",
            file=sys.stderr,
            flush=True,
        )
        server.serve_forever()
    return Exit.COMPLETE


def _listen(folder: Path, port: int | None) -> ThreadingHTTPServer:
    try:
        return ThreadingHTTPServer(
            ("127.0.0.1", DEFAULT_PORT if port is None else port), partial(MirrorHandler, folder)
        )
    except (OSError, OverflowError) as error:
        if port is None:
            return _listen(folder, 0)
        raise WebcrawlError(f"cannot listen on port {port}: {getattr(error, 'strerror', error)}") from None
