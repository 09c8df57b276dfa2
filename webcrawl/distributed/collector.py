"""The scheduler of a shared crawl's collector. It gives the store's jobs to Redis, not to its own engine."""

import asyncio
import sys
import time
import uuid
from collections import Counter, deque
from contextlib import suppress
from dataclasses import replace
from typing import Any

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler

from webcrawl.distributed.chunks import Assembler
from webcrawl.distributed.connection import RedisError, connect
from webcrawl.distributed.queue import LeasedQueue
from webcrawl.distributed.registry import CrawlRegistry, SharedCrawl, key_of
from webcrawl.errors import WebcrawlError
from webcrawl.exports.stored_items import fields_of, rebuilt
from webcrawl.fetching.failures import StoppedError
from webcrawl.fetching.jar import jars_of
from webcrawl.fetching.job_queue import MOST_OPEN_JOBS
from webcrawl.fetching.plan import is_built_in
from webcrawl.fetching.scheduler import StoreScheduler
from webcrawl.items import Job, Visit
from webcrawl.middlewares.signin import SignInMiddleware
from webcrawl.spiders.base import BaseSpider
from webcrawl.web.rules import PAGE_LIMIT
from webcrawl.words import counted

LONGEST_OUTAGE = 120.0
HINT_AFTER = 5.0
_CHUNKS_AT_ONCE = 128
_SHORTEST_WAIT, _LONGEST_WAIT = 0.01, 0.1
_WAIT_FOR_EACH_JOB = 0.0002
_MEND_EVERY = 1.0


class CollectorScheduler(StoreScheduler):
    """The store stays the truth. Each start of a collector is a new crawl to Redis, so no old state can mislead it."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._id = uuid.uuid4().hex
        self._registry: CrawlRegistry | None = None
        self._assembler = Assembler(self.store.scratch)
        self._open_jobs: dict[int, Job] = {}
        self._unchanged: deque[Job] = deque()
        self._visits_by: Counter[str] = Counter()

    def open(self, spider: Spider) -> Any:
        opening = super().open(spider)
        self._collecting = asyncio.ensure_future(self._collect())
        self._collecting.add_done_callback(self._stop_on_failure)
        return opening

    def close(self, reason: str) -> Any:
        self._collecting.cancel()
        with suppress(RedisError):
            if self._registry:
                self._registry.remove(self._id)
        if self._visits_by:
            shares = ", ".join(f"{name} {visits:,}" for name, visits in self._visits_by.most_common(8))
            self.control.notes.append(f"fetched by {counted(len(self._visits_by), 'worker')}: {shares}")
        return super().close(reason)

    def queue_requested(self) -> None:
        """The spider's own requests go to the workers too."""

    def next_link(self) -> Request | None:
        """Only the collector has the stored bytes, so it reads unchanged pages itself."""
        return self.request_for(self._unchanged.popleft()) if self._unchanged else None

    def _stop_on_failure(self, collecting: asyncio.Future[None]) -> None:
        error = None if collecting.cancelled() else collecting.exception()
        if isinstance(error, WebcrawlError):
            self.control.stop(error)
        elif error and not isinstance(error, StoppedError):
            self.control.stop(WebcrawlError(f"the shared crawl cannot go on: {error}. The same command continues."))

    def _connect(self) -> CrawlRegistry:
        server = connect(self.plan.options.redis or "")
        self._registry, self._queue = CrawlRegistry(server), LeasedQueue(server, key_of(self._id))
        if earlier := self.store.meta("shared_as"):
            self._registry.remove(earlier)
        self.store.set_meta("shared_as", self._id)
        return self._registry

    async def _collect(self) -> None:
        registry, shared = self._connect(), await self._shared_crawl()
        hint = asyncio.get_running_loop().call_later(HINT_AFTER, self._hint)
        mended = answered = time.monotonic() - _MEND_EVERY
        while not self.control.is_stopping and not self.crawler.engine.spider_is_idle():
            has_more = False
            try:
                if time.monotonic() - mended >= _MEND_EVERY:
                    registry.post(self._id, shared)
                    self._queue.mend(self._open_jobs)
                    mended = time.monotonic()
                with self.control.writing(self.store.folder):
                    has_more = self._exchange(registry)
                answered = time.monotonic()
            except RedisError:
                if time.monotonic() - answered > LONGEST_OUTAGE:
                    raise
            await asyncio.sleep(0 if has_more else self._wait())
        hint.cancel()
        self._wake_engine()

    def _wait(self) -> float:
        """Visits cost far less in batches, and the more jobs the workers have, the longer they can be left alone."""
        return min(max(_WAIT_FOR_EACH_JOB * len(self._open_jobs), _SHORTEST_WAIT), _LONGEST_WAIT)

    def _exchange(self, registry: CrawlRegistry) -> bool:
        """Record the visits that have come, and offer the jobs that there is room for. Returns whether more came."""
        (chunks, has_more), finished = self._queue.receive(_CHUNKS_AT_ONCE), []
        for chunk in chunks:
            if whole := self._assembler.add(chunk, self._open_jobs):
                visit, worker = whole
                if visit.download and visit.download.unchanged and visit.job.reread:
                    self._unchanged.append(replace(visit.job, is_due=False, was_asked=True))
                else:
                    self.record(visit)
                    self._announce_items(visit)
                self._visits_by[worker] += 1
                finished.append(self._open_jobs.pop(visit.job.id).id)
        self._queue.finish(finished)
        taken = [*iter(self._take_requested, None), *iter(self.jobs.take, None)]
        jobs = [job for job in taken if job.is_due]
        self._unchanged += (job for job in taken if not job.is_due)
        if self._unchanged:
            self._wake_engine()
        self._open_jobs.update((job.id, job) for job in jobs)
        registry.post_moves(self._id, self.frontier.rules.scope.moves)
        self._queue.offer(jobs)
        return has_more

    def _announce_items(self, visit: Visit) -> None:
        """They have passed the worker's pipelines, and this machine has the feeds."""
        for stored in visit.items:
            item = rebuilt(stored) if stored.class_name else fields_of(stored)
            self.crawler.signals.send_catch_log(
                signals.item_scraped, item=item, response=None, spider=self.spider, is_stored=True
            )

    def _take_requested(self) -> Job | None:
        requested = self.frontier.requested
        while requested and self.frontier.is_full:
            self.frontier.leave_out(requested.popleft(), PAGE_LIMIT)
        if not requested or not self.jobs.has_room_for_page or len(self._open_jobs) >= MOST_OPEN_JOBS:
            return None
        self.jobs.begin(requested[0])
        return requested.popleft()

    def _wake_engine(self) -> None:
        """It looks for work only when a request comes or goes, and here none does."""
        if slot := self.crawler.engine._slot:
            slot.nextcall.schedule()

    async def _shared_crawl(self) -> SharedCrawl:
        """The collector signs in, so that workers get a session and never the password."""
        if signing_in := self.crawler.get_downloader_middleware(SignInMiddleware):
            await signing_in.sign_in()
        assert isinstance(self.spider, BaseSpider)
        starts = self.plan.starts
        arguments = self.spider.arguments_for_workers() | {"start": "\n".join(starts.urls)}
        return SharedCrawl(self.spider.name, arguments, list(jars_of(self.crawler)[None]), starts.credentials)

    def _hint(self) -> None:
        if not self._visits_by and self._open_jobs:
            place = "" if is_built_in(type(self.spider)) else ", in a copy of this project"
            print(f"  waiting for workers: run `webcrawl worker REDIS_URL` on each machine{place}", file=sys.stderr)
