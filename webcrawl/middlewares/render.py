"""Give spiders a page as the browser shows it, when the `render` option asks for that."""

from typing import TYPE_CHECKING

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response

from webcrawl.fetching import meta
from webcrawl.fetching.crawl import Component
from webcrawl.reading.needs_browser import needs_browser
from webcrawl.web import charsets, urls
from webcrawl.web.links import SITEMAP

if TYPE_CHECKING:
    from webcrawl.fetching.browser.chromium import Browser

RENDER = "playwright"
"""A request whose meta has this key is rendered or not as its value says, whatever the option is."""


class RenderMiddleware(Component):
    """A page is fetched as any other and then handed to Chromium, so it is asked for once and a file never is."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._browser: Browser | None = None
        crawler.signals.connect(self._close, signals.engine_stopped)

    @property
    def browser(self) -> "Browser":
        from webcrawl.fetching.browser.chromium import Browser

        self._browser = self._browser or Browser(self.crawler)
        return self._browser

    def process_request(self, request: Request) -> Response | None:
        """What the browser has just loaded need not be fetched again for the mirror."""
        loaded = (
            self._browser.cache.responses.get(request.url) if self._browser and meta.VISIT in request.meta else None
        )
        return loaded.replace(request=request) if loaded and loaded.url == request.url else None

    async def process_response(self, request: Request, response: Response) -> Response:
        if not self._wants_browser(request, response):
            return response
        async with self.browser.open(response) as tab:
            await tab.settle()
            if self.options.wait_for:
                if not await tab.wait_for(self.options.wait_for):
                    request.meta[meta.VISIT].note = "wait_for never matched, so the page was read as it stood"
                await tab.settle()
            await tab.scroll()
            html = await tab.html()
        request.meta.update({meta.SOURCE: response, meta.LOADED: sorted(tab.relay.loaded)})
        return response.replace(body=html.encode(), encoding="utf-8")

    def _wants_browser(self, request: Request, response: Response) -> bool:
        if not request.meta.get(RENDER, self.options.render != "never") or not isinstance(response, HtmlResponse):
            return False
        visit = request.meta.get(meta.VISIT)
        if not visit or visit.job.variant == SITEMAP or not request.url.startswith(urls.WEB_SCHEMES):
            return False
        if response.status != 200 or not response.body:
            return False
        if visit.job.asset and not self.crawl.rules.scope.has_host(request.url):
            return False  # an advert or a player in a frame
        is_asked_for = self.options.render == "always" or RENDER in request.meta
        return is_asked_for or needs_browser(charsets.parse_html(response.body))

    async def _close(self) -> None:
        if self._browser:
            await self._browser.close()
