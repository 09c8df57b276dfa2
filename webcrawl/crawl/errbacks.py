"""Tell a visit that its download failed, and which requests its errback made.

An errback is Scrapy's only hook that sees every failure: no middleware sees what another raises from
`process_response`, and what an errback yields after a failed download passes no spider middleware.
"""

from collections.abc import AsyncIterator
from typing import Any

from scrapy import Request
from scrapy.utils.asyncgen import as_async_generator
from scrapy.utils.defer import ensure_awaitable
from scrapy.utils.spider import iterate_spider_output
from twisted.python.failure import Failure

from webcrawl.crawl.open_visits import OpenVisits
from webcrawl.fetching.failures import StoppedError


class VisitErrback:
    """Stands in for a request's own errback while the result passes back through the downloader middlewares."""

    def __init__(self, visits: OpenVisits, request: Request) -> None:
        self._visits, self._request, self.original = visits, request, request.errback

    async def __call__(self, failure: Failure) -> AsyncIterator[Any] | None:
        assert failure.value
        restore_errback(self._request)
        self._visits.fail(self._request, failure.value)
        if isinstance(failure.value, StoppedError):
            return None  # nothing is wrong with the request, and it stays pending
        output = self.original(failure) if self.original else failure
        if isinstance(output, Failure):
            output.raiseException()
        return self._announced(await ensure_awaitable(iterate_spider_output(output)))

    async def _announced(self, outputs: Any) -> AsyncIterator[Any]:
        async for output in as_async_generator(outputs):
            if isinstance(output, Request):
                self._visits.announce(output, self._request)
            yield output


def restore_errback(request: Request) -> None:
    """Give a request, or a copy that a middleware made of it, its own errback again."""
    if isinstance(request.errback, VisitErrback):
        request.errback = request.errback.original
