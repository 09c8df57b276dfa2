"""Ask only for what has changed, and give the spider the stored page when nothing has."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from webcrawl.fetching import meta
from webcrawl.fetching.open_run import run_of
from webcrawl.fetching.replaying import stored_response
from webcrawl.items import Job


class ConditionalMiddleware:
    """A spider's own requests get no validators: its callback may depend on headers that the store does not keep."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_request(self, request: Request) -> Response | None:
        job: Job | None = request.meta.get(meta.JOB)
        if job and not job.is_due:
            return self._stored(request, job)
        if job and not job.request:
            for name, value in (("If-None-Match", job.etag and _any_of(job.etag)), ("If-Modified-Since", job.modified)):
                if value:
                    request.headers[name] = value.encode("latin-1")
        return None

    def process_response(self, request: Request, response: Response) -> Response:
        job: Job | None = request.meta.get(meta.JOB)
        is_unchanged = response.status == 304 and job and (job.etag or job.modified) and not job.request
        return (job and is_unchanged and job.reread and self._stored(request, job)) or response

    def _stored(self, request: Request, job: Job) -> Response | None:
        run = run_of(self._crawler)
        return stored_response(run.store, request, job) if run else None


def _any_of(etag: str) -> str:
    """Apache adds the compression's name to the tag that it sends, and then knows only the tag without it."""
    for suffix in ('-gzip"', '-br"', '-deflate"', '-zstd"'):
        if etag.endswith(suffix):
            return f'{etag}, {etag.removesuffix(suffix)}"'
    return etag
