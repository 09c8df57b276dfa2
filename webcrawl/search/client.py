"""Side trips: pages that a search needs on its way, which are fetched at once and not kept."""

from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from scrapy import Request
from scrapy.http import Response

from webcrawl.fetching.crawl import Component
from webcrawl.fetching.failures import FetchError, SkippedError, StoppedError
from webcrawl.fetching.headers import header
from webcrawl.fetching.redirects import fetch_landing
from webcrawl.middlewares.render import RENDER, RenderMiddleware
from webcrawl.reading.forms.submission import Submission
from webcrawl.reading.page import MAX_PARSE_SIZE, Page
from webcrawl.web import media, urls
from webcrawl.web.links import Follow
from webcrawl.web.reasons import Cause, Reason
from webcrawl.web.rules import Offer

if TYPE_CHECKING:
    from webcrawl.fetching.browser.tab import Tab

MOST_HOPS = 10

_WIDER_SCOPE = {
    Cause.OTHER_SITE: " (scope=domain or scope=any allows it)",
    Cause.OTHER_FOLDER: " (scope=host allows it)",
}


@dataclass(frozen=True)
class PageView:
    """A page as the server sent it, or as a browser showed it."""

    response: Response
    rendered: str | None = None

    @cached_property
    def source(self) -> Page:
        declared, body = header(self.response.headers, "Content-Type"), self.response.body
        media_type = media.media_type(declared, urls.split(self.url).path, body[:512])
        return Page(self.url, body, media_type, media.declared_charset(declared))

    @property
    def url(self) -> str:
        return self.response.url

    @cached_property
    def page(self) -> Page:
        return self.source if self.rendered is None else Page.of_html(self.rendered, self.url, self.source.charset)


class SearchClient(Component):
    @property
    def has_cookies(self) -> bool:
        return any(True for _ in self.crawl.jars[None])

    def check_running(self) -> None:
        """To a browser, a crawl that stops looks like the end of a list. The visit must stay pending."""
        if self.crawl.stopping.is_set():
            raise StoppedError

    def refusal(self, url: str) -> Reason | None:
        """Why the crawl's rules forbid a request. robots.txt has its say when the request is made."""
        refusal = self.crawl.rules.judge(Offer(url, "", Follow.NEXT, None, 0, own_request=True))
        return refusal and replace(
            refusal.reason, words=f"{refusal.reason}{_WIDER_SCOPE.get(refusal.reason.cause, '')}"
        )

    async def fetch(self, submission: Submission, referrer: str | None = None) -> PageView:
        """The end of its redirects, whatever the status. Raises FetchError."""
        request = request_for(submission, referrer)
        request.meta["download_maxsize"] = MAX_PARSE_SIZE
        return PageView(await fetch_landing(self.crawler, request, check=self._check, most=MOST_HOPS))

    def _check(self, request: Request) -> None:
        if reason := self.refusal(request.url):
            raise SkippedError(reason)

    async def look_at(self, url: str, referrer: str) -> PageView | None:
        """A page that the search can do without."""
        try:
            view = await self.fetch(Submission("GET", url), referrer)
        except FetchError:
            return None
        return view if view.response.status == 200 else None

    def open(self, view: PageView) -> AbstractAsyncContextManager["Tab"]:
        rendering = self.crawler.get_downloader_middleware(RenderMiddleware)
        assert rendering
        return rendering.browser.open(view.response, may_navigate=True)


def request_for(submission: Submission, referrer: str | None) -> Request:
    """Every status comes back as it is, and nothing is rendered unasked."""
    url, headers = submission.url.partition("#")[0], dict(submission.headers)
    if referrer and (origin := urls.split(referrer).origin) == urls.split(url).origin:
        headers |= {"Referer": referrer} | ({"Origin": origin} if submission.method == "POST" else {})
    marks = {"verbatim_url": True, "handle_httpstatus_all": True, "dont_redirect": True, RENDER: False}
    return Request(url, method=submission.method, headers=headers, body=submission.body, meta=marks)
