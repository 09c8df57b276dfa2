"""Small scripted sites on loopback, which remember what they were asked."""

import hashlib
import struct
import threading
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit


@dataclass
class Answer:
    """A body that is neither text nor bytes is streamed, and ends with the connection."""

    body: object = ""
    type: str | None = "text/html; charset=utf-8"
    status: int = 200
    headers: dict = field(default_factory=dict)
    pause: float = 0


@dataclass
class Asked:
    method: str
    target: str
    headers: object
    body: bytes
    at: float
    port: int
    status: int = 0

    @property
    def fields(self):
        return dict(parse_qsl(urlsplit(self.target).query) + parse_qsl(self.body.decode()))


def html(body="", head=""):
    return f"<!doctype html><html><head>{head}</head><body>{body}</body></html>"


def linking(*targets):
    return html(" ".join(f'<a href="{target}">to {target}</a>' for target in targets))


def moved(location, status=302, **headers):
    return Answer(status=status, headers={"Location": location, **headers})


def text(body, status=200):
    return Answer(body, "text/plain", status)


def image(width):
    """A PNG that can be told by its width."""
    chunks = [
        b"IHDR" + struct.pack(">2I5B", width, 1, 8, 0, 0, 0, 0),
        b"IDAT" + zlib.compress(bytes(width + 1)),
        b"IEND",
    ]
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return Answer(b"\x89PNG\r\n\x1a\n" + b"".join(framed), "image/png")


def tree(size, pause=0.0):
    """Routes for `size` pages, each of which links to its two children and home."""
    paths = ["/", *(f"/p{n}" for n in range(1, size))]
    return {
        path: Answer(
            linking(*paths[2 * n + 1 : 2 * n + 3], "/").replace("<body>", f"<body><h1>page {n}</h1>"), pause=pause
        )
        for n, path in enumerate(paths)
    }


class Site(ThreadingHTTPServer):
    """`routes` maps a target, a path or "*" to HTML, an Answer, or a function from Asked to either."""

    request_queue_size = 128

    def __init__(self, routes, host="127.0.0.1", etags=False, tls=None):
        super().__init__((host, 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.routes, self.etags, self.log = routes, etags, []
        self.url = f"{'https' if tls else 'http'}://{host}:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def targets(self):
        return [unquote(asked.target) for asked in self.log if asked.target != "/robots.txt"]

    def answer(self, asked):
        keys = [unquote(asked.target), unquote(urlsplit(asked.target).path)]
        keys += [] if keys[1] in ("/robots.txt", "/sitemap.xml") else ["*"]
        route = next((self.routes[key] for key in keys if key in self.routes), text("missing", 404))
        answer = route(asked) if callable(route) else route
        return Answer(answer) if isinstance(answer, str) else answer

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError):
            super().handle()

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        asked = Asked(self.command, self.path, self.headers, body, time.monotonic(), self.client_address[1])
        self.server.log.append(asked)
        answer = self.server.answer(asked)
        time.sleep(answer.pause)
        body = answer.body.encode() if isinstance(answer.body, str) else answer.body
        asked.status, headers = answer.status, {"Content-Type": answer.type}
        if not isinstance(body, bytes):
            self.close_connection, headers["Connection"] = True, "close"
        else:
            if self.server.etags and answer.status == 200:
                headers["ETag"] = f'"{hashlib.md5(body).hexdigest()}"'
                if self.headers["If-None-Match"] == headers["ETag"]:
                    asked.status, body = 304, b""
            headers["Content-Length"], body = str(len(body)), [body]
        self.send_response(asked.status)
        for name, value in (headers | answer.headers).items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        for piece in body if self.command != "HEAD" else ():
            self.wfile.write(piece)

    do_POST = do_HEAD = do_OPTIONS = do_PUT = do_PATCH = do_DELETE = do_GET  # noqa: N815

    def log_message(self, *_):
        pass
