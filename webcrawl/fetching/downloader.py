"""Scrapy's downloader, which here does not queue a request that need not wait."""

from time import monotonic

from scrapy import Request, signals
from scrapy.core import downloader
from scrapy.http import Response


class Downloader(downloader.Downloader):
    async def _enqueue_request(self, request: Request) -> Response:
        """As a rule the host limiter has made it wait. The queue would add a task, and two turns of the loop."""
        key, slot = self._get_slot(request)
        if slot.delay or slot.queue or slot.free_transfer_slots() <= 0:
            return await super()._enqueue_request(request)
        request.meta[self.DOWNLOAD_SLOT], slot.lastseen = key, monotonic()
        slot.active.add(request)
        try:
            self.signals.send_catch_log(signals.request_reached_downloader, request=request, spider=self.crawler.spider)
            return await self._download(slot, request)
        finally:
            slot.active.remove(request)
