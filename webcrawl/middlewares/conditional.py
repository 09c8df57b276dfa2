"""Ask only for what has changed."""

from scrapy import Request

from webcrawl.fetching.meta import VISIT


class ConditionalMiddleware:
    """Sends the stored ETag and Last-Modified. A spider's own requests are left alone: its callback needs a body."""

    def process_request(self, request: Request) -> None:
        visit = request.meta.get(VISIT)
        if not visit or visit.job.request:
            return
        for name, value in (("If-None-Match", visit.job.etag), ("If-Modified-Since", visit.job.modified)):
            if value:
                request.headers[name] = value.encode("latin-1")
