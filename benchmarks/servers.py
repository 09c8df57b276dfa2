"""The sites that the benchmarks crawl, each on loopback in a process of its own."""

import asyncio
import mimetypes
import multiprocessing
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import unquote

Reply = tuple[int, str, bytes, str]  # status, content type, body, further header lines
Route = Callable[[str, str], tuple[float, Reply]]  # from host and path, to a wait and a reply

MISSING: Reply = (404, "text/plain", b"missing", "")


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(port: int) -> None:
    for _ in range(500):
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.02)
    raise SystemExit(f"nothing listens on port {port}")


def program(name: str, package: str) -> str:
    found = shutil.which(name) or shutil.which(f"/usr/sbin/{name}")
    if not found:
        raise SystemExit(f"this benchmark needs {name} (Debian: {package})")
    return found


@contextmanager
def nginx(root: Path, hosts: int = 1) -> Iterator[str]:
    """Serve a folder on 127.0.0.1 and the addresses after it, and give the first URL."""
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        listening = " ".join(f"listen 127.0.0.{n + 1}:{port};" for n in range(hosts))
        temporary = " ".join(
            f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        Path(folder, "nginx.conf").write_text(
            f"daemon off; pid {folder}/pid; events {{}} http {{ include /etc/nginx/mime.types; access_log off; "
            f"{temporary} server {{ {listening} root {root}; }} }}"
        )
        command = [program("nginx", "nginx-light"), "-e", f"{folder}/log", "-c", f"{folder}/nginx.conf"]
        with subprocess.Popen(command) as server:
            try:
                wait_for(port)
                yield f"http://127.0.0.1:{port}/"
            finally:
                server.terminate()


@contextmanager
def scripted(route: Route, hosts: int = 1) -> Iterator[list[str]]:
    """Serve `route` on 127.0.0.1 and the addresses after it, and give their URLs."""
    port, addresses = free_port(), [f"127.0.{n // 250}.{n % 250 + 1}" for n in range(hosts)]
    server = multiprocessing.get_context("fork").Process(target=lambda: asyncio.run(_serve(route, addresses, port)))
    server.start()
    try:
        wait_for(port)
        yield [f"http://{address}:{port}/" for address in addresses]
    finally:
        server.kill()
        server.join()


async def _serve(route: Route, addresses: list[str], port: int) -> None:
    async def talk(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while head := await reader.readuntil(b"\r\n\r\n"):
                path = unquote(head.split()[1].decode().partition("?")[0])
                wait, (status, kind, body, more) = route(writer.get_extra_info("sockname")[0], path)
                if wait:
                    await asyncio.sleep(wait)
                lines = f"HTTP/1.1 {status} -\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}\r\n{more}\r\n"
                writer.write(lines.encode() + body)
        writer.close()

    await (await asyncio.start_server(talk, addresses, port, backlog=1024)).serve_forever()


def folder(root: Path, wait: float) -> Route:
    def route(_host: str, path: str) -> tuple[float, Reply]:
        file = root / (path.lstrip("/") + ("index.html" if path.endswith("/") else ""))
        if file.is_dir():
            return wait, (301, "text/plain", b"", f"Location: {path}/\r\n")
        kind = mimetypes.guess_type(file.name)[0] or "application/octet-stream"
        return wait, (200, kind, file.read_bytes(), "") if file.is_file() else MISSING

    return route


def generated(pages: int, links: int = 30, wait: float = 0.0) -> Route:
    """Every page links to its three children, and the rest of its links go all over the site."""

    def route(_host: str, path: str) -> tuple[float, Reply]:
        name = path.rpartition("/")[2].removesuffix(".html") or "0"
        if not name.isdigit():
            return 0, MISSING
        n = int(name)
        targets = [(3 * n + k + 1 if k < 3 else n * 7919 + k * k * 104729) % pages for k in range(links)]
        anchors = "".join(f'<li><a href="/d{t // 1000}/{t}.html">Page {t}</a>' for t in targets)
        html = f"<!doctype html><meta charset=utf-8><title>Page {n}</title><h1>Page {n}</h1><ul>{anchors}</ul>"
        return wait, (200, "text/html; charset=utf-8", html.encode(), "")

    return route
