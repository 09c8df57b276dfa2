"""Scrapy's downloader without its slots. Every job comes out of it with a response."""

import asyncio
from collections.abc import Callable
from typing import Any

from scrapy import Request, Spider
from scrapy.core.downloader import Downloader
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from twisted.internet.defer import Deferred
from twisted.python.failure import Failure

from webcrawl.fetching.crawl import crawl_of
from webcrawl.fetching.failures import FetchError, StoppedError, reason_of
from webcrawl.fetching.meta import VISIT
from webcrawl.items import Visit
from webcrawl.web.reasons import Cause, Reason

MOST_ROUNDS = 50  # of middlewares that answer a request with another
_TURNS_FOR_THE_NETWORK = 6


class JobDownloader(Downloader):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._crawl = crawl_of(crawler)
        # The middlewares have checked their options by now, and this is the last place where Scrapy fails cleanly.
        self._crawl.open()
        self._fetches: set[asyncio.Task[Any]] = set()
        self._handing_on = asyncio.Lock()
        self._watch = asyncio.ensure_future(self._cancel_fetches_on_stop())

    def fetch(self, request: Request, spider: Spider | None = None) -> Deferred[Response | Request]:
        self.active.add(request)
        fetching = self._fetch_job(request) if VISIT in request.meta else self._fetch(request)
        task = asyncio.ensure_future(fetching)
        task.add_done_callback(lambda _: self.active.discard(request))
        return Deferred.fromFuture(task)

    def close(self) -> None:
        super().close()
        self._watch.cancel()

    async def _fetch_job(self, request: Request) -> Response:
        """A job's retries happen here, and a failure becomes a response, so that both stay one visit."""
        try:
            for _ in range(MOST_ROUNDS):
                result = await self._fetch(request)
                if isinstance(result, Response):
                    result.request = result.request or request
                    await self._let_the_network_go_first()
                    return result
                result.meta.setdefault(VISIT, request.meta[VISIT])
                request = result
            raise FetchError(Reason(Cause.OTHER, "a middleware keeps replacing the request"))
        except StoppedError:
            return silenced(Response(request.url), request, {VISIT: None})
        except Exception as error:
            return _unanswered(request, error)

    async def _let_the_network_go_first(self) -> None:
        """Reading a page holds up the loop, and ending one download and starting the next takes several turns of it.

        So responses go on one at a time, with those turns between them, or connections would stand idle.
        """
        async with self._handing_on:
            for _ in range(_TURNS_FOR_THE_NETWORK):
                await asyncio.sleep(0)

    async def _fetch(self, request: Request) -> Response | Request:
        task = asyncio.current_task()
        assert task
        if self._crawl.stopping.is_set():
            raise StoppedError
        self._fetches.add(task)
        try:
            return await self.middleware.download_async(self.handlers.download_request_async, request)
        except asyncio.CancelledError:
            raise StoppedError from None
        finally:
            self._fetches.discard(task)

    async def _cancel_fetches_on_stop(self) -> None:
        await self._crawl.stopping.wait()
        for task in self._fetches:
            task.cancel()


def silenced(
    response: Response, request: Request, meta: dict[str, Any] | None = None, callback: Callable[..., Any] | None = None
) -> Response:
    """A response that ends its visit without reaching the spider's callback."""
    meta = {**request.meta, "handle_httpstatus_all": True, **(meta or {})}
    response.request = request.replace(callback=callback or _nothing, cb_kwargs={}, meta=meta)
    return response


def _nothing(response: Response) -> None:
    return None


def _unanswered(request: Request, error: Exception) -> Response:
    visit: Visit = request.meta[VISIT]
    (visit.skip if isinstance(error, IgnoreRequest) else visit.fail)(reason_of(error))
    failure = Failure(error)  # type: ignore[no-untyped-call]
    failure.request = request  # type: ignore[attr-defined]  # as Scrapy gives it to an errback
    errback = request.errback
    return silenced(Response(request.url, 0), request, callback=(lambda _: errback(failure)) if errback else None)
