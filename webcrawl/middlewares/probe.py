"""Ask another host no more than whether a URL is there."""

from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from webcrawl.fetching import meta
from webcrawl.fetching.crawl import Component, Crawl
from webcrawl.items import Job
from webcrawl.web.links import SITEMAP


def is_probed(job: Job, crawl: Crawl) -> bool:
    return job.asset and not job.start and job.variant != SITEMAP and not crawl.rules.scope.has_host(job.url)


class ProbeMiddleware(Component):
    """Sends HEAD. Many servers get that wrong, so only a GET may say that a link is broken."""

    def process_request(self, request: Request) -> None:
        visit = request.meta.get(meta.VISIT)
        if visit and is_probed(visit.job, self.crawl) and request.meta.get(meta.KEEP) is not meta.Keep.START:
            request.method = "HEAD"

    def process_response(self, request: Request, response: Response) -> Request | Response:
        return _as_get(request) if request.method == "HEAD" and response.status >= 400 else response

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        return _as_get(request) if request.method == "HEAD" and not isinstance(exception, IgnoreRequest) else None


def _as_get(request: Request) -> Request:
    return request.replace(method="GET", meta={**request.meta, meta.KEEP: meta.Keep.START})
