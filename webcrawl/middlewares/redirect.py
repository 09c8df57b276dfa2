"""Scrapy's redirect middlewares, for a spider's own requests. These also tell the visit that it has ended."""

from scrapy import Request
from scrapy.downloadermiddlewares import redirect
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from webcrawl.fetching.failures import SkippedError
from webcrawl.fetching.visits import visits_of
from webcrawl.web.rules import too_many_hops


class _EndsVisit(redirect.BaseRedirectMiddleware):
    def process_response(self, request: Request, response: Response) -> Request | Response:
        try:
            result: Request | Response = super().process_response(request, response)  # type: ignore[misc]
        except IgnoreRequest:
            visits_of(self.crawler).fail(request, SkippedError(too_many_hops(self.max_redirect_times)))
            raise
        if isinstance(result, Request):
            visits_of(self.crawler).redirect(request, response, result)
        return result


class RedirectMiddleware(_EndsVisit, redirect.RedirectMiddleware):  # type: ignore[misc]
    pass


class MetaRefreshMiddleware(_EndsVisit, redirect.MetaRefreshMiddleware):  # type: ignore[misc]
    pass
