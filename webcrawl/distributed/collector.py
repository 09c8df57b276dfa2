"""The scheduler of a shared crawl's collector. It gives the store's jobs to Redis, not to its own engine."""

import asyncio
import sys
import time
import uuid
from collections import Counter
from contextlib import suppress

from scrapy import Spider
from scrapy.crawler import Crawler

from webcrawl.distributed.chunks import Assembler
from webcrawl.distributed.connection import RedisError, connect
from webcrawl.distributed.queue import LeasedQueue
from webcrawl.distributed.registry import CrawlRegistry, SharedCrawl, key_of
from webcrawl.errors import WebcrawlError
from webcrawl.fetching.failures import StoppedError
from webcrawl.fetching.plan import is_built_in
from webcrawl.fetching.scheduler import StoreScheduler
from webcrawl.items import Job
from webcrawl.middlewares.signin import SignInMiddleware
from webcrawl.spiders.base import BaseSpider
from webcrawl.words import counted

LONGEST_OUTAGE = 120.0
HINT_AFTER = 5.0
_CHUNKS_AT_ONCE = 16
_IDLE_WAIT = 0.01
_MEND_EVERY = 1.0


class CollectorScheduler(StoreScheduler):
    """The store stays the truth. Each start of a collector is a new crawl to Redis, so no old state can mislead it."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._id = uuid.uuid4().hex
        self._registry: CrawlRegistry | None = None
        self._assembler = Assembler(self.crawl.scratch)
        self._open_jobs: dict[int, Job] = {}
        self._visits_by: Counter[str] = Counter()

    def open(self, spider: Spider) -> None:
        super().open(spider)
        self._collecting = asyncio.ensure_future(self._collect())
        self._collecting.add_done_callback(self._stop_on_failure)

    def close(self, reason: str) -> None:
        super().close(reason)
        self._collecting.cancel()
        with suppress(RedisError):
            if self._registry:
                self._registry.remove(self._id)
        if self._visits_by:
            shares = ", ".join(f"{name} {visits:,}" for name, visits in self._visits_by.most_common(8))
            self.crawl.notes.append(f"fetched by {counted(len(self._visits_by), 'worker')}: {shares}")

    def next_request(self) -> None:
        return None

    def _stop_on_failure(self, collecting: asyncio.Future[None]) -> None:
        error = None if collecting.cancelled() else collecting.exception()
        if isinstance(error, WebcrawlError):
            self.crawl.stop(error)
        elif error and not isinstance(error, StoppedError):
            self.crawl.stop(WebcrawlError(f"the shared crawl cannot go on: {error}. The same command continues."))

    def _connect(self) -> CrawlRegistry:
        server = connect(self.crawl.options.redis or "")
        self._registry, self._queue = CrawlRegistry(server), LeasedQueue(server, self.spider, key_of(self._id))
        if earlier := self.books.store.meta("shared_as"):
            self._registry.remove(earlier)
        self.books.store.set_meta("shared_as", self._id)
        return self._registry

    async def _collect(self) -> None:
        registry, notice = self._connect(), await self._notice()
        hint = asyncio.get_running_loop().call_later(HINT_AFTER, self._hint)
        mended = answered = time.monotonic() - _MEND_EVERY
        while not self.crawl.stopping.is_set() and not self.crawler.engine.spider_is_idle():
            is_busy = False
            try:
                if time.monotonic() - mended >= _MEND_EVERY:
                    registry.post(self._id, notice)
                    self._queue.mend(self._open_jobs)
                    mended = time.monotonic()
                with self.crawl.writing():
                    is_busy = self._exchange(registry)
                answered = time.monotonic()
            except RedisError:
                if time.monotonic() - answered > LONGEST_OUTAGE:
                    raise
            await asyncio.sleep(0 if is_busy else _IDLE_WAIT)
        hint.cancel()
        if not self.crawl.stopping.is_set():
            self.crawl.close("finished")

    def _exchange(self, registry: CrawlRegistry) -> bool:
        """Record the visits that have come, and offer the jobs that there is room for."""
        chunks, finished = self._queue.receive(_CHUNKS_AT_ONCE), []
        for chunk in chunks:
            if whole := self._assembler.add(chunk, self._open_jobs):
                visit, worker = whole
                self.books.record(visit)
                self._visits_by[worker] += 1
                finished.append(self._open_jobs.pop(visit.job.id).id)
        self._queue.finish(finished)
        jobs = list(iter(self.books.take, None))
        self._open_jobs.update((job.id, job) for job in jobs)
        registry.post_moves(self._id, self.crawl.rules.scope.moves)
        self._queue.offer(jobs)
        return bool(chunks)

    async def _notice(self) -> SharedCrawl:
        """The collector signs in, so that workers get a session and never the password."""
        if signing_in := self.crawler.get_downloader_middleware(SignInMiddleware):
            await signing_in.sign_in()
        assert isinstance(self.spider, BaseSpider)
        starts = self.crawl.plan.starts
        arguments = self.spider.arguments_for_workers() | {"start": "\n".join(starts.urls)}
        return SharedCrawl(self.spider.name, arguments, list(self.crawl.jars[None]), starts.credentials)

    def _hint(self) -> None:
        if not self._visits_by and self._open_jobs:
            place = "" if is_built_in(type(self.spider)) else ", in a copy of this project"
            print(f"  waiting for workers: run `webcrawl worker REDIS_URL` on each machine{place}", file=sys.stderr)
