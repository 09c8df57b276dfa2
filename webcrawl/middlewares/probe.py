"""Ask another host no more than whether a URL is there."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from webcrawl.fetching import meta
from webcrawl.fetching.plan import rules_of
from webcrawl.items import Job
from webcrawl.web.links import SITEMAP
from webcrawl.web.scope import Scope


def is_probed(job: Job, scope: Scope) -> bool:
    return job.asset and not job.start and job.variant != SITEMAP and not scope.has_host(job.url)


class ProbeMiddleware:
    """Sends HEAD. Many servers get that wrong, so only a GET may say that a link is broken."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(rules_of(crawler).scope)

    def process_request(self, request: Request) -> None:
        job = request.meta.get(meta.JOB)
        if job and is_probed(job, self._scope) and request.meta.get(meta.KEEP) is not meta.Keep.START:
            request.method = "HEAD"

    def process_response(self, request: Request, response: Response) -> Request | Response:
        return _as_get(request) if request.method == "HEAD" and response.status >= 400 else response

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        return _as_get(request) if request.method == "HEAD" and not isinstance(exception, IgnoreRequest) else None


def _as_get(request: Request) -> Request:
    return request.replace(method="GET", dont_filter=True, meta={**request.meta, meta.KEEP: meta.Keep.START})
