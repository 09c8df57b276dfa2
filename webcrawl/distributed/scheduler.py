"""A worker's scheduler: it leases jobs from Redis, and sends their visits back."""

import asyncio
import json
import os
import socket
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter
from scrapy_redis.scheduler import Scheduler

from webcrawl.distributed.chunks import chunks_of
from webcrawl.distributed.connection import RedisError, persistently
from webcrawl.distributed.limiter import RedisLimiter
from webcrawl.distributed.queue import LEASE, LeasedQueue
from webcrawl.distributed.registry import CrawlRegistry, SharedCrawl, key_of
from webcrawl.fetching.crawl import WORKER_SETTING, crawl_of
from webcrawl.fetching.requests import request_for
from webcrawl.items import Job, Visit
from webcrawl.web.pacing import PaceSettings
from webcrawl.web.reasons import Cause, Reason

MOST_AT_WORK = 64  # jobs that wait for their host's turn do not count
MOST_RENDERING = 6
MOST_TRIES = 5
NAME = f"{socket.gethostname()}:{os.getpid()}"

_LEASED_AT_ONCE = 2  # few, so that other workers get their share
_IDLE_WAIT = 0.02


@dataclass(frozen=True)
class Assignment:
    server: Any
    crawl_id: str
    notice: SharedCrawl


class WorkerScheduler(Scheduler):  # type: ignore[misc]
    queue: LeasedQueue

    def __init__(self, crawler: Crawler) -> None:
        assignment: Assignment = crawler.settings[WORKER_SETTING]
        key = key_of(assignment.crawl_id)
        # The collector's store already knows what has been seen.
        super().__init__(
            assignment.server, True, queue_key=key, queue_cls=LeasedQueue, dupefilter=BaseDupeFilter(), serializer=json
        )
        self.crawler, self.crawl = crawler, crawl_of(crawler)
        options = self.crawl.options
        self.limiter = RedisLimiter(
            assignment.server, key, PaceSettings(options.delay, options.delay_factor, options.concurrency)
        )
        self.crawl.limiter, self.crawl.record = self.limiter, self._record
        self.crawl.jars[None].update(assignment.notice.cookies)
        for url in self.crawl.plan.starts.urls:
            self.crawl.rules.scope.add_start(url)
        self._registry, self._crawl_id, self._moves_read = CrawlRegistry(assignment.server), assignment.crawl_id, 0
        self._room = MOST_AT_WORK if options.render == "never" else MOST_RENDERING
        self._leased: set[int] = set()
        self._requests: deque[Request] = deque()
        self._tasks: set[asyncio.Future[None]] = set()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def open(self, spider: Spider) -> None:
        # Not the base class's open, which only makes the queue and then calls the deprecated Spider.log.
        self.spider, self.queue = spider, LeasedQueue(self.server, spider, self.queue_key)
        self._tasks.add(asyncio.ensure_future(self._work()))

    def close(self, reason: str) -> None:
        for task in self._tasks:
            task.cancel()
        with suppress(RedisError):
            self.queue.release(self._leased)

    def has_pending_requests(self) -> bool:
        """Always: an empty queue may fill again. The worker stops when the crawl's notice is gone."""
        return True

    def enqueue_request(self, request: Request) -> bool:
        self._requests.append(request)
        return True

    def next_request(self) -> Request | None:
        return self._requests.popleft() if self._requests else None

    async def _work(self) -> None:
        renewed = time.monotonic()
        while self.crawler.crawling and not self.crawl.stopping.is_set():
            leased = []
            with suppress(RedisError):
                if time.monotonic() - renewed > LEASE / 5:
                    self.queue.renew(self._leased)
                    self.limiter.renew()
                    renewed = time.monotonic()
                if len(self._leased) - self.limiter.waiting < self._room:
                    leased = self.queue.lease(_LEASED_AT_ONCE)
                if leased:
                    self._follow_moves()
            for job, tries in leased:
                self._begin(job, tries)
            await asyncio.sleep(0.001 if leased else _IDLE_WAIT)
        self.crawl.stop()

    def _follow_moves(self) -> None:
        for url, landing in self._registry.read_moves(self._crawl_id, self._moves_read):
            self.crawl.rules.scope.move_start(url, landing)
            self._moves_read += 1

    def _begin(self, job: Job, tries: int) -> None:
        if job.id in self._leased:
            return  # the lease lapsed while Redis was away, and the work went on
        self._leased.add(job.id)
        if job.start:
            self.crawl.rules.scope.add_start(job.url)
        if request := request_for(job, self.spider, self.crawl) if tries <= MOST_TRIES else None:
            self.crawler.engine.crawl(request)
            return
        visit = Visit(job)
        if tries > MOST_TRIES:
            visit.fail(Reason(Cause.OTHER, f"{MOST_TRIES} workers were lost while fetching it", retry=True))
        else:
            visit.fail(Reason(Cause.OTHER, "the spider's request for it cannot be passed between workers"))
        self._record(visit)

    def _record(self, visit: Visit) -> None:
        self._tasks.add(delivering := asyncio.ensure_future(self._deliver(visit)))
        delivering.add_done_callback(self._tasks.discard)

    async def _deliver(self, visit: Visit) -> None:
        for chunk in chunks_of(visit, NAME):
            while not await persistently(partial(self.queue.send, chunk)):
                await asyncio.sleep(_IDLE_WAIT)
            await asyncio.sleep(0)
        if isinstance(visit.body, Path):
            visit.body.unlink()
        self._leased.discard(visit.job.id)
        self.crawler.stats.inc_value("webcrawl/visits")
