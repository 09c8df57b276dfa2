"""Let a redirect end its visit, so that the next hop is a job like any other."""

from scrapy import Request
from scrapy.downloadermiddlewares import redirect
from scrapy.http import Response

from webcrawl.fetching.crawl import crawl_of
from webcrawl.fetching.downloader import silenced
from webcrawl.fetching.meta import VISIT
from webcrawl.fetching.redirects import REDIRECTS
from webcrawl.fetching.requests import Linker
from webcrawl.web.links import Follow


class RedirectMiddleware(redirect.RedirectMiddleware):
    """For a spider's own requests. Scrapy's rules build the next request, with its callback, method and meta."""

    def process_response(self, request: Request, response: Response) -> Request | Response:  # type: ignore[override]
        if response.status not in REDIRECTS:
            return response
        result = super().process_response(request, response)
        visit = request.meta.get(VISIT)
        if not visit or isinstance(result, Response):
            return result
        assert self.crawler.spider
        if not result.meta.get("dont_merge_cookies"):
            result.headers.pop("Cookie", None)  # the jar supplies it again
        link = Linker(self.crawler.spider, crawl_of(self.crawler), visit.job).link(result, Follow.REDIRECT)
        visit.links = [link] if link else []
        return silenced(response, request)
