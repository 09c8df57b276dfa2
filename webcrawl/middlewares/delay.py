"""Keep each host's pace."""

import time
from functools import partial

from scrapy import Request
from scrapy.http import Response

from webcrawl.fetching import meta
from webcrawl.fetching.crawl import Component
from webcrawl.fetching.failures import reason_of
from webcrawl.fetching.headers import header
from webcrawl.web import pacing, urls
from webcrawl.web.reasons import Cause

RETRIES_WHEN_TOLD_TO_WAIT = 5

_TURN = meta.PREFIX + "turn"


class DelayMiddleware(Component):
    """Holds a request until its host's turn, and tells the limiter how it went. It comes last before the download."""

    async def process_request(self, request: Request) -> None:
        if request.url.startswith(urls.WEB_SCHEMES):
            turn = await self.crawl.limiter.enter(urls.split(request.url).hostname)
            request.meta[_TURN] = turn, time.monotonic()
            request.meta[meta.ON_SENT] = partial(self.crawl.limiter.mark_sent, turn)

    async def process_response(self, request: Request, response: Response) -> Response:
        refused, wait = response.status in (429, 503), None
        if refused:
            asked, date = header(response.headers, "Retry-After"), header(response.headers, "Date")
            wait = pacing.retry_after(asked, date, time.time())
        if response.status == 429:
            request.meta.setdefault("max_retry_times", RETRIES_WHEN_TOLD_TO_WAIT)
        await self._leave(request, refused=refused, retry_after=wait)
        return response

    async def process_exception(self, request: Request, exception: Exception) -> None:
        await self._leave(request, unreachable=reason_of(exception).cause is Cause.NO_CONNECTION)

    async def _leave(
        self, request: Request, *, refused: bool = False, unreachable: bool = False, retry_after: float | None = None
    ) -> None:
        if _TURN in request.meta:
            turn, began = request.meta.pop(_TURN)
            await self.crawl.limiter.leave(
                turn, pacing.Answer(time.monotonic() - began, refused, unreachable, retry_after)
            )
