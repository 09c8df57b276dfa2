"""The outermost middlewares. They tell each visit how its download ended, and what its callback made of it."""

from collections.abc import AsyncIterator, Iterable
from typing import Any, Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.http import Response
from twisted.python.failure import Failure

from webcrawl.errors import PageError, WebcrawlError
from webcrawl.fetching.control import Control, control_of
from webcrawl.fetching.failures import StoppedError, described
from webcrawl.fetching.visits import Visits, visits_of
from webcrawl.web.reasons import Cause, Reason


class OutcomeMiddleware:
    """A downloader middleware. What reaches it is final: retries and redirects turn back before."""

    def __init__(self, visits: Visits) -> None:
        self._visits = visits

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(visits_of(crawler))

    def process_response(self, request: Request, response: Response) -> Response:
        self._visits.answer(request, response)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        self._visits.fail(request, exception)


class VisitMiddleware:
    """A spider middleware."""

    def __init__(self, visits: Visits, control: Control) -> None:
        self._visits, self._control = visits, control

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        middleware = cls(visits_of(crawler), control_of(crawler))
        crawler.signals.connect(middleware._note_error, signals.spider_error)
        return middleware

    async def process_start(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        async for output in start:
            if isinstance(output, Request):
                self._visits.announce_start(output)
            yield output
        self._visits.start_is_done = True

    async def process_spider_output(self, response: Response, result: AsyncIterator[Any]) -> AsyncIterator[Any]:
        async for output in result:
            if isinstance(output, Request):
                self._visits.announce(output, response.request)
            yield output

    def process_spider_exception(self, response: Response, exception: Exception) -> Iterable[Any] | None:
        if isinstance(exception, StoppedError) or (
            self._control.is_stopping and not isinstance(exception, CloseSpider)
        ):
            self._visits.abandon(response.request)
            return ()
        return None

    def _note_error(self, failure: Failure, response: Response | Failure | None) -> None:
        error, request = failure.value, getattr(response, "request", None)
        assert error
        if response is None:
            self._visits.start_is_done = True
            self._control.fail(
                WebcrawlError(described(error, Cause.SPIDER_FAILED, "the spider's start() failed").words)
            )
        elif isinstance(error, StoppedError):
            self._visits.abandon(request)
        elif visit := self._visits.of(request):
            is_unreadable = isinstance(error, PageError)
            visit.fail(
                Reason(Cause.UNREADABLE, str(error))
                if is_unreadable
                else described(error, Cause.SPIDER_FAILED, "the spider failed")
            )
