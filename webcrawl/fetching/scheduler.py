"""The scheduler that is fed by the store, so that nothing pending lives in memory alone."""

import asyncio
from typing import Self

from scrapy import Request, Spider
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler

from webcrawl.fetching.crawl import crawl_of
from webcrawl.fetching.requests import Linker, request_for
from webcrawl.items import Visit
from webcrawl.web.reasons import Cause, Reason

TICK = 0.1


class StoreScheduler(BaseScheduler):
    def __init__(self, crawler: Crawler) -> None:
        assert crawler.spider
        self.crawler, self.spider, self.crawl = crawler, crawler.spider, crawl_of(crawler)
        assert self.crawl.books
        self.books = self.crawl.books
        self._linker = Linker(self.spider, self.crawl)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def open(self, spider: Spider) -> None:
        self._ticking = asyncio.ensure_future(self._tick())

    def close(self, reason: str) -> None:
        self._ticking.cancel()

    def has_pending_requests(self) -> bool:
        return self.books.has_work

    def enqueue_request(self, request: Request) -> bool:
        """Takes start requests. Those from callbacks arrive with their page's visit instead."""
        if link := self._linker.link(request):
            self.crawl.guard.add_start(link.url)
            with self.crawl.writing():
                self.books.frontier.seed([link])
        return link is not None

    def next_request(self) -> Request | None:
        with self.crawl.writing():
            while not self.crawl.stopping.is_set() and (job := self.books.take()):
                if request := request_for(job, self.spider, self.crawl):
                    return request
                lost = Visit(job)
                lost.fail(Reason(Cause.OTHER, "the spider's request for it could not be kept"))
                self.books.record(lost)
        return None

    def __len__(self) -> int:
        return self.books.frontier.pending

    async def _tick(self) -> None:
        """Commit a slow crawl's visits in good time, and notice Ctrl-C, of which Scrapy sends no signal."""
        while True:
            await asyncio.sleep(TICK)
            with self.crawl.writing():
                self.books.commit()
            if not self.crawler.crawling or self.crawl.stopping.is_set():
                self.crawl.stop()
