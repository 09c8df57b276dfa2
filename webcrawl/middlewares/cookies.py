"""Send and keep cookies. Scrapy's own middleware is not used, as it downloads the public suffix list."""

import logging
from collections.abc import Iterator
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.settings import BaseSettings

from webcrawl.fetching.jar import read_cookies_txt
from webcrawl.fetching.network import Network, network_of
from webcrawl.messages.errors import OptionError
from webcrawl.options.starts import read_text

logger = logging.getLogger(__name__)


class CookiesMiddleware:
    """Honours `Request.cookies`, COOKIES_DEBUG and the meta keys `cookiejar` and `dont_merge_cookies`."""

    def __init__(self, network: Network, settings: BaseSettings) -> None:
        self.jars, file = network.jars, network.options.cookies
        self._debug = settings.getbool("COOKIES_DEBUG")
        if not settings.getbool("COOKIES_ENABLED"):
            if file:
                raise OptionError("cookies: the setting COOKIES_ENABLED is off, so none would be sent")
            raise NotConfigured
        if file:
            text = read_text(file, "cookies")
            try:
                cookies = read_cookies_txt(text)
            except ValueError as error:
                raise OptionError(f"cookies: {file} {error}") from None
            if all(cookie.has_expired for cookie in cookies):
                raise OptionError(f"cookies: every cookie in {file} has expired; export them again")
            self.jars[None].update(cookies)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(network_of(crawler), crawler.settings)

    def process_request(self, request: Request) -> None:
        if request.meta.get("dont_merge_cookies"):
            return
        jar = self.jars[request.meta.get("cookiejar")]
        if request.cookies:
            jar.accept(_as_set_cookies(request), request.url)
        request.headers.pop(b"Cookie", None)
        if cookies := jar.header_for(request.url):
            request.headers[b"Cookie"] = cookies
            if self._debug:
                logger.debug(f"Sending cookies to: {request}\nCookie: {cookies.decode(errors='replace')}\n")

    def process_response(self, request: Request, response: Response) -> Response:
        received = dict.get(response.headers, b"Set-Cookie")
        if received and not request.meta.get("dont_merge_cookies"):
            self.jars[request.meta.get("cookiejar")].accept(received, request.url)
            if self._debug:
                lines = "\n".join(f"Set-Cookie: {each.decode(errors='replace')}\n" for each in received)
                logger.debug(f"Received cookies from: {response}\n{lines}")
        return response


def _as_set_cookies(request: Request) -> Iterator[bytes]:
    """Scrapy treats a request's own cookies as if its URL had set them."""
    given = request.cookies
    for each in [{"name": n, "value": v} for n, v in given.items()] if isinstance(given, dict) else given:
        if missing := [key for key in ("name", "value") if each.get(key) is None]:
            logger.warning(f"Invalid cookie found in request {request}: {each} ('{missing[0]}' is missing)")
            continue
        line = _bytes(each["name"]) + b"=" + _bytes(each["value"])
        line += b"".join(
            b"; %s=%s" % (key.encode(), _bytes(each.get(key))) for key in ("path", "domain") if each.get(key)
        )
        yield line + (b"; Secure" if each.get("secure", request.url.startswith("https:")) else b"")


def _bytes(value: object) -> bytes:
    return value if isinstance(value, bytes) else str(value).encode()
