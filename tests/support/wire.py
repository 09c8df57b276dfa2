"""Servers on loopback that send exact bytes, and a way to download from them with no crawl."""

import asyncio
import re
import select
import socket
import socketserver
import struct
import threading
from contextlib import suppress

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.settings import Settings
from scrapy.statscollectors import MemoryStatsCollector
from scrapy.utils.spider import DefaultSpider

from webcrawl.crawl.context import Crawl
from webcrawl.crawl.plan import Plan
from webcrawl.fetching.http import StreamingHandler


class Last(bytes):
    """An answer after which the connection is closed."""


class Reset(bytes):
    """An answer after which the connection is reset, once `Wire.may_reset` is set."""


def answer(body=b"", *lines, status="200 OK"):
    head = [f"HTTP/1.1 {status}", *lines, f"Content-Length: {len(body)}", "", ""]
    return "\r\n".join(head).encode("latin-1") + body


def ranged(head, body, cut_after, *lines):
    """A file from a server that obeys Range and If-Range, on a line that carries so many bytes of each answer."""
    asked, condition, status = re.search(rb"Range: bytes=(\d+)-", head), re.search(rb"If-Range: (.*)\r", head), "200 OK"
    if asked and condition and any(line.endswith(condition[1].decode()) for line in lines):
        lines += (f"Content-Range: bytes {int(asked[1])}-{len(body) - 1}/{len(body)}",)
        body, status = body[int(asked[1]) :], "206 Partial Content"
    whole = answer(body, *lines, "Connection: close", status=status)
    return Last(whole[: len(whole) - len(body) + cut_after])


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), None)
        self.address = f"127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def finish_request(self, request, client_address):
        with suppress(OSError):
            self.talk(request, client_address)

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Wire(_Server):
    """`reply` is bytes, or a function from the head of a request to bytes."""

    def __init__(self, reply=b"", tls=None):
        self.reply, self.tls, self.heads, self.clients, self.may_reset = reply, tls, [], [], threading.Event()
        super().__init__()
        self.url = f"{'https' if tls else 'http'}://{self.address}/"

    def talk(self, client, address):
        with (
            self.tls.wrap_socket(client, server_side=True) if self.tls else client as line,
            line.makefile("rb") as file,
        ):
            while head := b"".join(iter(lambda: (read := file.readline()).strip() and read, b"")):
                self.heads.append(head)
                self.clients.append(address)
                line.sendall(reply := self.reply(head) if callable(self.reply) else self.reply)
                if isinstance(reply, Reset) and self.may_reset.wait(60):
                    line.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                if isinstance(reply, Last | Reset):
                    return


class Socks(_Server):
    """A SOCKS5 proxy that leads every name to `port` on loopback."""

    def __init__(self, port, credentials):
        self.port, self.credentials, self.names = port, credentials, []
        super().__init__()

    def talk(self, client, _):
        def counted(skipped=0):
            return client.recv(client.recv(skipped + 1, socket.MSG_WAITALL)[-1], socket.MSG_WAITALL)

        counted(1)
        client.sendall(b"\5\2")
        is_known = (counted(1).decode(), counted().decode()) == self.credentials
        client.sendall(b"\1\0" if is_known else b"\1\1")
        if is_known:
            self.names.append(counted(4).decode())
            client.recv(2, socket.MSG_WAITALL)
            client.sendall(b"\5\0\0\1" + bytes(6))
            with socket.create_connection(("127.0.0.1", self.port)) as site:
                while data := (source := select.select([client, site], [], [])[0][0]).recv(2**16):
                    (site if source is client else client).sendall(data)


class Downloads:
    """One download handler, on asyncio alone."""

    def __init__(self, folder, settings=None, **options):
        self.crawler = Crawler(DefaultSpider, Settings({"WEBCRAWL_OPTIONS": options, **(settings or {})}))
        self.crawler.spider = DefaultSpider.from_crawler(self.crawler)
        self.crawler.stats = MemoryStatsCollector(self.crawler)
        crawl = Crawl(self.crawler, Plan.for_ordinary(self.crawler.spider, self.crawler.settings))
        crawl.attach(self.crawler)
        crawl.network.folder = crawl.network.scratch = folder
        self._runner = asyncio.Runner()
        self._handler = StreamingHandler.from_crawler(self.crawler)

    def __call__(self, request, **meta):
        request = request if isinstance(request, Request) else Request(request, meta=meta)
        return self._runner.run(self._handler.download_request(request))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._runner.run(self._handler.close())
        self._runner.close()
