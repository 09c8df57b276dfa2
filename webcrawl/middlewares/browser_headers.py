"""Ask for a link's target as a browser would."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler

from webcrawl.fetching import meta
from webcrawl.items import Job
from webcrawl.web import urls


class BrowserHeadersMiddleware:
    """A spider's own requests get their Referer from Scrapy's spider middleware."""

    def __init__(self, sends_referer: bool) -> None:
        self._sends_referer = sends_referer

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler.settings.getbool("REFERER_ENABLED"))

    def process_request(self, request: Request) -> None:
        job: Job | None = request.meta.get(meta.JOB)
        if (
            job
            and not job.request
            and job.referrer
            and self._sends_referer
            and (referer := _referer(job.referrer, job.url))
        ):
            request.headers.setdefault("Referer", referer)


def _referer(referrer: str, url: str) -> str | None:
    """As browsers send it: another site learns the origin alone."""
    source, target = urls.split(referrer), urls.split(url)
    if source.scheme not in ("http", target.scheme) or source.scheme == "file":
        return None
    return referrer if source.origin == target.origin else f"{source.origin}/"
