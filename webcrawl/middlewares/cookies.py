"""Send and keep cookies. Scrapy's own middleware is not used, as it downloads the public suffix list."""

import time

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from webcrawl.errors import OptionError
from webcrawl.fetching.crawl import Component
from webcrawl.fetching.jar import PlainCookie, read_cookies_txt
from webcrawl.starts import read_text
from webcrawl.web import urls


class CookiesMiddleware(Component):
    """Honours `Request.cookies` and the meta keys `cookiejar` and `dont_merge_cookies`, as Scrapy's does."""

    def __init__(self, crawler: Crawler) -> None:
        if not crawler.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        super().__init__(crawler)
        if file := self.options.cookies:
            try:
                cookies = read_cookies_txt(read_text(file, "cookies"))
            except ValueError as error:
                raise OptionError(f"cookies: {file} {error}") from None
            if all(cookie.expires and cookie.expires < time.time() for cookie in cookies):
                raise OptionError(f"cookies: every cookie in {file} has expired; export them again")
            self.crawl.jars[None].update(cookies)

    def process_request(self, request: Request) -> None:
        if request.meta.get("dont_merge_cookies"):
            return
        jar = self.crawl.jars[request.meta.get("cookiejar")]
        if request.cookies:
            jar.update(_own_cookies(request))
        request.headers.pop(b"Cookie", None)
        jar.add_header(request)

    def process_response(self, request: Request, response: Response) -> Response:
        if "Set-Cookie" in response.headers and not request.meta.get("dont_merge_cookies"):
            self.crawl.jars[request.meta.get("cookiejar")].accept(response, request)
        return response


def _own_cookies(request: Request) -> list[PlainCookie]:
    given = request.cookies
    listed = [{"name": name, "value": value} for name, value in given.items()] if isinstance(given, dict) else given
    host = urls.split(request.url).hostname
    return [
        PlainCookie(
            _text(each["name"]),
            _text(each["value"]),
            _text(each.get("domain") or host),
            _text(each.get("path") or "/"),
            bool(each.get("secure")),
        )
        for each in listed
    ]


def _text(value: object) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
