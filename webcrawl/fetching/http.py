"""The download handler for http and https. Unlike Scrapy's own, it streams, and it notices a damaged body."""

import asyncio
import errno
import socket
import ssl
import time
from collections.abc import AsyncIterator
from types import SimpleNamespace

import aiohttp
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadConnectionRefusedError, DownloadFailedError
from scrapy.http import Headers, Response
from yarl import URL

from webcrawl.fetching import unpacking
from webcrawl.fetching.body import BodyCollector
from webcrawl.fetching.crawl import Component, disk_failure
from webcrawl.fetching.failures import FetchError, StoppedError
from webcrawl.fetching.headers import header
from webcrawl.fetching.meta import ON_SENT
from webcrawl.web import urls
from webcrawl.web.reasons import Cause, Reason

# A download drips when a span of this many timeouts brings less than this many bytes a second.
DRIP_TIMEOUTS = 4
DRIP_RATE = 128
LONGEST_DOWNLOAD = 12 * 3600
MAX_HEADER_SIZE = 2**16

_DRIPPING = Reason(Cause.NETWORK, "the server sends too slowly", retry=True)


class StreamingHandler(Component):
    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._sessions: dict[bool, aiohttp.ClientSession] = {}

    async def download_request(self, request: Request) -> Response:
        try:
            return await self._download(request)
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            raise _explained(error, self.options.timeout) from error

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    async def _download(self, request: Request) -> Response:
        address, proxy = urls.address(request.url) or "", request.meta.get("proxy")
        url = URL(address if request.meta.get("verbatim_url") else request.url, encoded=True).with_fragment(None)
        url = url.with_user(None) if "Authorization" in request.headers else url
        await self.crawl.guard.check(urls.split(address).hostname.strip("[]"), look_up=bool(proxy))
        headers = [
            (name.decode(), value.decode(errors="replace"))
            for name, values in dict.items(request.headers)
            for value in values
        ]
        for_proxy = {name: value for name, value in headers if name == "Proxy-Authorization"}
        if not proxy or url.scheme == "https":
            headers = [pair for pair in headers if pair[0] not in for_proxy]
        began = time.monotonic()
        async with asyncio.timeout(DRIP_TIMEOUTS * self.options.timeout):
            reply = await self._session(bool(proxy)).request(
                request.method,
                url,
                headers=headers,
                data=request.body or None,
                allow_redirects=False,
                proxy=proxy,
                proxy_headers=for_proxy or None,
                trace_request_ctx={"on_sent": request.meta.get(ON_SENT)},
            )
        async with reply:
            request.meta["download_latency"] = time.monotonic() - began
            return await self._read(request, reply)

    async def _read(self, request: Request, reply: aiohttp.ClientResponse) -> Response:
        received: dict[bytes, list[bytes]] = {}
        for name, value in reply.raw_headers:
            received.setdefault(name.title(), []).append(value)
        headers = Headers(received)
        body = BodyCollector(request, reply.status, headers, self.crawl.scratch, self.options.max_size)
        try:
            if body.wants_more:
                await self._fill(body, reply, _encoding(headers, reply.url.path))
            return body.response()
        except BaseException as error:
            body.discard()
            if isinstance(error, OSError) and not isinstance(error, aiohttp.ClientError | TimeoutError):
                self.crawl.stop(disk_failure(self.crawl.scratch, error))
                raise StoppedError from error
            raise

    async def _fill(self, body: BodyCollector, reply: aiohttp.ClientResponse, encoding: str) -> None:
        unpacker, start = None, b""
        async for data in self._chunks(reply):
            if not unpacker:
                if len(start := start + data) < 2:
                    continue
                unpacker, data = unpacking.unpacker_for(encoding, start), start
            for piece in unpacker.feed(data):
                body.add(piece)
                if not body.wants_more:
                    return
        if unpacker:
            unpacker.finish()
        else:
            body.add(start)

    async def _chunks(self, reply: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
        began = span_began = time.monotonic()
        span_bytes = 0
        while data := await reply.content.readany():
            yield data
            span_bytes += len(data)
            now = time.monotonic()
            if now - span_began > DRIP_TIMEOUTS * self.options.timeout and not reply.content.is_eof():
                if span_bytes < DRIP_RATE * (now - span_began) or now - began > LONGEST_DOWNLOAD:
                    raise FetchError(_DRIPPING)
                span_began, span_bytes = now, 0

    def _session(self, through_proxy: bool) -> aiohttp.ClientSession:
        if through_proxy not in self._sessions:
            tracing = aiohttp.TraceConfig()
            tracing.on_request_headers_sent.append(_tell_sent)
            connector = aiohttp.TCPConnector(
                limit=0,
                ssl=not self.options.insecure,
                # The user chose the proxy, and it is often on a private address.
                resolver=aiohttp.ThreadedResolver() if through_proxy else self.crawl.guard,
                ttl_dns_cache=300,
                keepalive_timeout=30,
            )
            self._sessions[through_proxy] = aiohttp.ClientSession(
                connector=connector,
                timeout=aiohttp.ClientTimeout(connect=self.options.timeout, sock_read=self.options.timeout),
                cookie_jar=aiohttp.DummyCookieJar(),
                headers={"Accept-Encoding": unpacking.ACCEPTED},
                auto_decompress=False,
                max_line_size=MAX_HEADER_SIZE,
                max_field_size=MAX_HEADER_SIZE,
                trace_configs=[tracing],
            )
        return self._sessions[through_proxy]


async def _tell_sent(_session: object, context: SimpleNamespace, _details: object) -> None:
    if on_sent := context.trace_request_ctx["on_sent"]:
        on_sent()


def _encoding(headers: Headers, path: str) -> str:
    """Some servers call a .gz file's own compression an encoding. The user wants the file."""
    is_archive = path.endswith((".gz", ".tgz")) and "text/" not in header(headers, "Content-Type")
    return "" if is_archive else header(headers, "Content-Encoding")


def _explained(error: Exception, timeout: float) -> Exception:
    match error:
        case aiohttp.ClientConnectorCertificateError():
            cause = getattr(error.certificate_error, "verify_message", "not trusted")
            return FetchError(
                Reason(Cause.NETWORK, f"the certificate cannot be verified: {cause} (insecure=yes accepts it)")
            )
        case aiohttp.ClientSSLError():
            return FetchError(Reason(Cause.NETWORK, "no secure connection could be agreed"))
        case aiohttp.ClientProxyConnectionError() | aiohttp.ClientHttpProxyError():
            return DownloadConnectionRefusedError(
                Reason(Cause.NO_CONNECTION, "the proxy cannot be reached, or refuses", retry=True)
            )
        case aiohttp.ClientConnectorError(os_error=socket.gaierror(errno=socket.EAI_NONAME)):
            return FetchError(Reason(Cause.NETWORK, "the host name is unknown", retry=True))
        case aiohttp.ClientConnectorDNSError():
            return DownloadConnectionRefusedError(
                Reason(Cause.NO_CONNECTION, "the host name cannot be looked up", retry=True)
            )
        case aiohttp.ClientConnectorError(os_error=ConnectionResetError() | ssl.SSLError()):
            return FetchError(Reason(Cause.NETWORK, "the connection was closed before it was secure", retry=True))
        case aiohttp.ClientConnectorError():
            return DownloadConnectionRefusedError(
                Reason(
                    Cause.NO_CONNECTION,
                    "connection refused" if error.errno == errno.ECONNREFUSED else "cannot connect",
                    retry=True,
                )
            )
        case aiohttp.ConnectionTimeoutError():
            return DownloadConnectionRefusedError(
                Reason(Cause.NO_CONNECTION, f"no connection within {timeout:g} s (timeout)", retry=True)
            )
        case aiohttp.SocketTimeoutError():
            return DownloadFailedError(
                Reason(Cause.NETWORK, f"nothing received for {timeout:g} s (timeout)", retry=True)
            )
        case TimeoutError():
            return FetchError(_DRIPPING)
        case aiohttp.ClientPayloadError():
            return DownloadFailedError(Reason(Cause.NETWORK, "the body is cut short", retry=True))
        case aiohttp.ClientResponseError():
            return DownloadFailedError(Reason(Cause.NETWORK, "the answer is not valid HTTP", retry=True))
        case ValueError():
            return FetchError(Reason(Cause.NETWORK, "the URL or a header cannot be sent"))
    return DownloadFailedError(Reason(Cause.NETWORK, "the connection was lost", retry=True))
