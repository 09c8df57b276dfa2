"""A worker's scheduler: it leases jobs from Redis, and sends their visits back."""

import asyncio
import os
import socket
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from scrapy import Request, Spider
from scrapy.crawler import Crawler

from webcrawl.distributed.chunks import chunks_of
from webcrawl.distributed.connection import RedisError, persistently
from webcrawl.distributed.cookies import CookieExchange
from webcrawl.distributed.limiter import RedisLimiter
from webcrawl.distributed.queue import LEASE, LeasedQueue
from webcrawl.distributed.registry import CrawlRegistry, SharedCrawl, key_of
from webcrawl.fetching import meta
from webcrawl.fetching.jar import jars_of
from webcrawl.fetching.limiter import limiter_of
from webcrawl.fetching.open_run import STORE_SETTING
from webcrawl.fetching.plan import WORKER_SETTING, options_of, rules_of
from webcrawl.fetching.visit_scheduler import VisitScheduler
from webcrawl.fetching.visits import OpenVisit
from webcrawl.items import Job, Visit
from webcrawl.web.links import Link
from webcrawl.web.reasons import Cause, Reason

MOST_AT_WORK = 64  # jobs that wait for their host's turn do not count
MOST_RENDERING = 6
MOST_TRIES = 5
NAME = f"{socket.gethostname()}:{os.getpid()}"

_LEASED_AT_ONCE = 2  # few, so that other workers get their share
_IDLE_WAIT = 0.02


class Assignment:
    def __init__(self, server: Any, crawl_id: str, crawl: SharedCrawl) -> None:
        self.server, self.crawl_id, self.crawl = server, crawl_id, crawl
        self.cookies = CookieExchange(server, key_of(crawl_id))
        self.cookies.jars[None].adopt(crawl.cookies)

    def prepare(self, crawler: Crawler) -> None:
        """Make a crawler that has not started yet a worker's."""
        settings = {WORKER_SETTING: self, STORE_SETTING: False, "SCHEDULER": WorkerScheduler}
        crawler.settings.setdict(settings, "cmdline")
        limiter_of.provide(crawler, RedisLimiter(self.server, key_of(self.crawl_id), lambda: options_of(crawler).pace))
        jars_of.provide(crawler, self.cookies.jars)


class WorkerScheduler(VisitScheduler):
    """A spider's requests go back with their visit, as only the collector's store knows what has been seen."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        assignment: Assignment = crawler.settings[WORKER_SETTING]
        limiter = limiter_of(crawler)
        assert isinstance(limiter, RedisLimiter)
        self._limiter, self._scope = limiter, rules_of(crawler).scope
        self._queue = LeasedQueue(assignment.server, key_of(assignment.crawl_id))
        self._cookies = assignment.cookies
        for url in self.plan.starts.urls:
            self._scope.add_start(url)
        self._registry, self._crawl_id, self._moves_read = CrawlRegistry(assignment.server), assignment.crawl_id, 0
        self._room = MOST_AT_WORK if self.plan.options.render == "never" else MOST_RENDERING
        self._leased: set[int] = set()
        self._tasks: set[asyncio.Future[None]] = set()

    def open(self, spider: Spider) -> Any:
        self._tasks.add(asyncio.ensure_future(self._work()))
        return super().open(spider)

    def close(self, reason: str) -> Any:
        closing = super().close(reason)
        for task in self._tasks:
            task.cancel()
        with suppress(RedisError):
            self._queue.release(self._leased)
        return closing

    def has_pending_requests(self) -> bool:
        """Always: an empty queue may fill again. The worker stops when the crawl is no longer listed."""
        return True

    def enqueue_request(self, request: Request) -> bool:
        if self.visits.of(request) or meta.JOB not in request.meta:
            return super().enqueue_request(request)
        self.push(request)  # a job that has just been leased
        return True

    def offer(self, request: Request, link: Link, maker: OpenVisit | None) -> bool:
        if maker:
            maker.visit.requests.append(self.stored_form(request, link))
        return maker is not None

    def next_request(self) -> Request | None:
        self.record_ended()
        if request := super().next_request():
            self.visits.run(request)
        return request

    async def _work(self) -> None:
        renewed = time.monotonic()
        while self.crawler.crawling and not self.control.is_stopping:
            leased = []
            with suppress(RedisError):
                if time.monotonic() - renewed > LEASE / 5:
                    self._queue.renew(self._leased)
                    self._limiter.renew()
                    renewed = time.monotonic()
                if len(self._leased) - self._limiter.waiting < self._room:
                    leased = self._queue.lease(_LEASED_AT_ONCE)
                if leased or self._leased:
                    self._cookies.exchange()
                if leased:
                    self._follow_moves()
            for job, tries in leased:
                self._begin(job, tries)
            await asyncio.sleep(0.001 if leased else _IDLE_WAIT)
        self.control.stop()

    def _follow_moves(self) -> None:
        for url, landing in self._registry.read_moves(self._crawl_id, self._moves_read):
            self._scope.move_start(url, landing)
            self._moves_read += 1

    def _begin(self, job: Job, tries: int) -> None:
        if job.id in self._leased:
            return  # the lease lapsed while Redis was away, and the work went on
        self._leased.add(job.id)
        if job.start:
            self._scope.add_start(job.url)
        if tries > MOST_TRIES:
            lost = Visit(job)
            lost.fail(Reason(Cause.OTHER, f"{MOST_TRIES} workers were lost while fetching it", retry=True))
            self.record(lost)
        elif request := self.request_for(job):
            self.crawler.engine.crawl(request)

    def record(self, visit: Visit) -> None:
        self._tasks.add(delivering := asyncio.ensure_future(self._deliver(visit)))
        delivering.add_done_callback(self._tasks.discard)

    async def _deliver(self, visit: Visit) -> None:
        await persistently(self._cookies.send)  # before anyone can be given the page's links
        for chunk in chunks_of(visit, NAME):
            while not await persistently(partial(self._queue.send, chunk)):
                await asyncio.sleep(_IDLE_WAIT)
            await asyncio.sleep(0)
        if visit.download and isinstance(visit.download.body, Path):
            visit.download.body.unlink()
        self._leased.discard(visit.job.id)
        self.crawler.stats.inc_value("webcrawl/visits")
