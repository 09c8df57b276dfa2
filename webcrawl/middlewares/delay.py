"""Keep each host's pace."""

import time
from functools import partial
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from webcrawl.fetching import meta
from webcrawl.fetching.control import Control, control_of
from webcrawl.fetching.failures import reason_of
from webcrawl.fetching.headers import header
from webcrawl.fetching.limiter import HostLimiter, Turn, limiter_of
from webcrawl.fetching.scrapy_settings import is_chosen
from webcrawl.web import pacing, urls
from webcrawl.web.reasons import Cause

RETRIES_WHEN_TOLD_TO_WAIT = 5


class DelayMiddleware:
    """Holds a request until its host's turn, and tells the limiter how it went. It comes last before the download."""

    def __init__(self, limiter: HostLimiter, control: Control, *, retries_as_told: bool) -> None:
        self._limiter, self._control, self._retries_as_told = limiter, control, retries_as_told
        self._turns: dict[Request, tuple[Turn, float]] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(
            limiter_of(crawler), control_of(crawler), retries_as_told=not is_chosen(crawler.settings, "RETRY_TIMES")
        )

    async def process_request(self, request: Request) -> None:
        if request.url.startswith(urls.WEB_SCHEMES):
            with self._control.interruptible():
                turn = await self._limiter.enter(urls.split(request.url).hostname)
            self._turns[request] = turn, time.monotonic()
            request.meta[meta.ON_SENT] = partial(self._mark_sent, request, turn)

    def _mark_sent(self, request: Request, turn: Turn) -> None:
        """Scrapy's download slot may have kept it waiting since its turn came."""
        if request in self._turns:
            self._turns[request] = turn, time.monotonic()
            self._limiter.mark_sent(turn)

    async def process_response(self, request: Request, response: Response) -> Response:
        refused, wait = response.status in (429, 503), None
        if refused:
            asked, date = header(response.headers, "Retry-After"), header(response.headers, "Date")
            wait = pacing.retry_after(asked, date, time.time())
        if response.status == 429 and self._retries_as_told:
            request.meta.setdefault("max_retry_times", RETRIES_WHEN_TOLD_TO_WAIT)
        await self._leave(request, refused=refused, retry_after=wait)
        return response

    async def process_exception(self, request: Request, exception: Exception) -> None:
        await self._leave(request, unreachable=reason_of(exception).cause is Cause.NO_CONNECTION)

    async def _leave(
        self, request: Request, *, refused: bool = False, unreachable: bool = False, retry_after: float | None = None
    ) -> None:
        if request in self._turns:
            turn, began = self._turns.pop(request)
            request.meta.pop(meta.ON_SENT, None)
            await self._limiter.leave(
                turn, pacing.HostAnswer(time.monotonic() - began, refused, unreachable, retry_after)
            )
