"""Say who is asking."""

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Headers

from webcrawl.fetching.crawl import Component


class UserAgentMiddleware(Component):
    """Adds the user agent and DEFAULT_REQUEST_HEADERS to a request that lacks them."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        defaults = crawler.settings.getdict("DEFAULT_REQUEST_HEADERS")
        if not crawler.settings.getpriority("DEFAULT_REQUEST_HEADERS"):
            defaults.pop("Accept-Language", None)  # a site should answer in its own language
        self._headers = Headers({"User-Agent": self.options.agent} | {k: v for k, v in defaults.items() if v})

    def process_request(self, request: Request) -> None:
        for name, values in self._headers.items():
            request.headers.setlistdefault(name, values)
