"""Give spiders a page as the browser shows it, when the `render` option asks for that."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response

from webcrawl.components import uses_own_http
from webcrawl.fetching import meta
from webcrawl.fetching.browser import browser_of
from webcrawl.fetching.browser.exercising import STOPPED_PRESSING
from webcrawl.fetching.control import control_of
from webcrawl.fetching.failures import FetchError, StoppedError
from webcrawl.fetching.pages import bot_check_in, page_of
from webcrawl.fetching.plan import options_of, rules_of
from webcrawl.fetching.visits import visits_of
from webcrawl.items import Job
from webcrawl.reading.needs_browser import needs_browser
from webcrawl.web import urls
from webcrawl.web.links import DETAIL, SITEMAP


class RenderMiddleware:
    """A page is fetched as any other and then handed to Chromium, so it is asked for once and a file never is."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler, self._control = crawler, control_of(crawler)
        self._options, self._scope = options_of(crawler), rules_of(crawler).scope
        self._reads_meta_key = uses_own_http(crawler.settings)  # or the key is for scrapy-playwright's handler
        self._exercises = getattr(crawler.spider, "exercises_pages", False)
        self._clicker = getattr(crawler.spider, "clicker", None)
        self._has_rendered = False

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_request(self, request: Request) -> Response | None:
        """What the browser has just loaded need not be fetched again for the mirror."""
        if not self._has_rendered or meta.JOB not in request.meta:
            return None
        loaded = browser_of(self._crawler).cache.responses.get(request.url)
        return loaded.replace(request=request) if loaded and loaded.url == request.url else None

    async def process_response(self, request: Request, response: Response) -> Response:
        if not self._wants_browser(request, response):
            return response
        self._has_rendered, response.request = True, response.request or request
        try:
            with self._control.interruptible():
                html = await self._render(request, response)
        except (FetchError, StoppedError) as error:
            visits_of(self._crawler).fail(request, error)
            raise
        request.meta[meta.SOURCE] = response
        return response.replace(body=html.encode(), encoding="utf-8")

    async def _render(self, request: Request, response: Response) -> str:
        job = request.meta.get(meta.JOB)
        clicker = self._clicker if job and job.variant != DETAIL else None
        async with browser_of(self._crawler).open(response, may_navigate=bool(clicker)) as tab:
            await tab.settle()
            if self._options.wait_for:
                if not await tab.wait_for(self._options.wait_for):
                    request.meta[meta.NOTE] = "wait_for never matched, so the page was read as it stood"
                await tab.settle()
            if clicker and (clicked := await clicker.page_through(tab)):
                request.meta[meta.CLICKED] = clicked._replace(pages=clicked.pages[1:])
                return str(clicked.pages[0][1])
            if await tab.scroll() and tab.relay.makes_a_copy:
                await tab.back_to_top()
            html = await tab.html()
            if self._exercises and job:
                shown = await tab.links()
                if not await tab.exercise(search=job.start):
                    request.meta[meta.NOTE] = STOPPED_PRESSING
                request.meta[meta.REVEALED] = sorted(await tab.links() - shown)
        request.meta[meta.ANSWERS] = tuple(tab.relay.answers.values())
        request.meta[meta.LOADED] = sorted(tab.relay.loaded)
        return html

    def _wants_browser(self, request: Request, response: Response) -> bool:
        is_asked_for = request.meta.get(meta.RENDER)
        if not (self._options.render != "never" if is_asked_for is None else is_asked_for and self._reads_meta_key):
            return False
        job: Job | None = request.meta.get(meta.JOB)
        if meta.SIDE_TRIP in request.meta or meta.FROM_STORE in request.meta or (job and job.variant == SITEMAP):
            return False
        if not isinstance(response, HtmlResponse) or response.status != 200 or not response.body:
            return False
        if not request.url.startswith(urls.WEB_SCHEMES) or (
            job and job.asset and not self._scope.has_host(request.url)
        ):
            return False  # a local file, or an advert or a player in a frame
        if bot_check_in(response):
            return False  # running its script would be solving it
        if is_asked_for or self._options.render == "always" or needs_browser(page_of(response).document):
            return True
        return bool(self._clicker and self._clicker.needs_tab(page_of(response)))
