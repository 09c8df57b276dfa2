"""Scrapy's redirect middlewares, for a spider's own requests. These also tell the visit that it has ended."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares import redirect
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from webcrawl.crawl.context import crawl_of
from webcrawl.crawl.open_visits import OpenVisits
from webcrawl.fetching.failures import SkippedError
from webcrawl.web.rules import too_many_hops


class _EndsVisit(redirect.BaseRedirectMiddleware):
    _visits: OpenVisits

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        middleware = super().from_crawler(crawler)
        middleware._visits = crawl_of(crawler).visits
        return middleware

    def process_response(self, request: Request, response: Response) -> Request | Response:
        try:
            result: Request | Response = super().process_response(request, response)  # type: ignore[misc]
        except IgnoreRequest:
            self._visits.fail(request, SkippedError(too_many_hops(self.max_redirect_times)))
            raise
        if isinstance(result, Request):
            self._visits.redirect(request, response, result)
        return result


class RedirectMiddleware(_EndsVisit, redirect.RedirectMiddleware):  # type: ignore[misc]
    pass


class MetaRefreshMiddleware(_EndsVisit, redirect.MetaRefreshMiddleware):  # type: ignore[misc]
    pass
