"""skip_types: an unwanted extension is never asked for, and an unwanted media type is dropped after its headers."""

from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured, StopDownload
from scrapy.http import Headers, Response

from webcrawl.fetching import meta
from webcrawl.fetching.failures import SkippedError
from webcrawl.fetching.headers import header
from webcrawl.fetching.plan import options_of
from webcrawl.fetching.visits import visits_of
from webcrawl.web.links import SITEMAP
from webcrawl.web.reasons import Cause, Reason


class UnwantedTypesMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        unwanted = options_of(crawler).skip_types
        if not unwanted or not unwanted.kinds:
            raise NotConfigured
        self._unwanted, self._visits = unwanted, visits_of(crawler)
        crawler.signals.connect(self._stop_after_headers, signals.headers_received)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_request(self, request: Request) -> None:
        if _is_content(request) and (kind := self._unwanted.by_url(request.url)):
            raise _skipped(kind)

    def process_response(self, request: Request, response: Response) -> Response:
        if 200 <= response.status < 300 and (kind := self._kind_in(response.headers, request)):
            self._visits.fail(request, error := _skipped(kind))  # no middleware hears of an error from here
            raise error
        return response

    def _stop_after_headers(self, headers: Headers, request: Request) -> None:
        if self._kind_in(headers, request):
            raise StopDownload(fail=False)

    def _kind_in(self, headers: Headers, request: Request) -> str | None:
        stated = header(headers, "Content-Type"), header(headers, "Content-Disposition")
        return self._unwanted.by_headers(*stated, request.url) if _is_content(request) else None


def _is_content(request: Request) -> bool:
    """robots.txt, signing in and sitemaps are needed whatever their type."""
    job = request.meta.get(meta.JOB)
    return meta.ERRAND not in request.meta and not (job and job.variant == SITEMAP)


def _skipped(kind: str) -> SkippedError:
    return SkippedError(Reason(Cause.UNWANTED_TYPE, f"skip_types has {kind}"))
