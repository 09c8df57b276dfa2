"""Scrapy's scheduler, which also knows what each request comes of and when its visit has ended."""

import asyncio
from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Self

from scrapy import Request, Spider
from scrapy.core.scheduler import Scheduler
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter, RFPDupeFilter
from scrapy.pqueues import DownloaderAwarePriorityQueue, DownloaderInterface
from scrapy.utils.misc import build_from_crawler, load_object
from scrapy.utils.request import fingerprint

from webcrawl.fetching import meta
from webcrawl.fetching.control import control_of
from webcrawl.fetching.plan import plan_of
from webcrawl.fetching.requests import (
    CONTINUES,
    Siblings,
    address_of,
    as_stored,
    plain_request,
    stored_request,
    variant_of,
    without_marks,
)
from webcrawl.fetching.visits import OpenVisit, visits_of
from webcrawl.items import Job, Visit
from webcrawl.web.links import Follow, Link
from webcrawl.web.reasons import Cause, Reason

TICK = 0.1
REQUEST_LOST = Reason(Cause.OTHER, "the spider's request for it could not be kept")


class VisitScheduler(Scheduler):
    """Requests wait in Scrapy's own queues. A subclass says where jobs come from, and where visits go."""

    crawler: Crawler

    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        super().__init__(
            _dupefilter(crawler),
            mqclass=load_object(settings["SCHEDULER_MEMORY_QUEUE"]),
            stats=crawler.stats,
            pqclass=load_object(settings["SCHEDULER_PRIORITY_QUEUE"]),
            crawler=crawler,
        )
        self.plan, self.control, self.visits = plan_of(crawler), control_of(crawler), visits_of(crawler)
        self._unsourced = Siblings()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @abstractmethod
    def offer(self, request: Request, link: Link, maker: OpenVisit | None) -> bool:
        """Take a new request of the spider's, unless it is a duplicate or the rules forbid it."""

    @abstractmethod
    def record(self, visit: Visit) -> None: ...

    def open(self, spider: Spider) -> Any:
        self._ticking = asyncio.ensure_future(self._keep_ticking())
        return super().open(spider)

    def close(self, reason: str) -> Any:
        self._ticking.cancel()
        self.tick()
        return super().close(reason)

    def enqueue_request(self, request: Request) -> bool:
        if self.visits.is_another_try(request):
            if self.is_duplicate(request):
                return False
            self.visits.wait_for(request)
            self.push(request)
            return True
        maker, follow = self.visits.maker_of(request)
        request = without_marks(request)
        return self.offer(request, self._link(request, maker, follow), maker)

    def is_duplicate(self, request: Request) -> bool:
        if is_seen := not request.dont_filter and self.df.request_seen(request):
            self.df.log(request, self.spider)
        return bool(is_seen)

    def push(self, request: Request) -> None:
        self._mqpush(request)
        self.crawler.stats.inc_value("scheduler/enqueued/memory")
        self.crawler.stats.inc_value("scheduler/enqueued")

    def request_for(self, job: Job, request: Request | None = None) -> Request | None:
        """`request` is the spider's own, if memory still has it. A job that can have none is recorded as failed."""
        if not request:
            request = stored_request(job, self.spider) if job.request else plain_request(job, self.plan.keep)
        if not request:
            lost = Visit(job)
            lost.fail(REQUEST_LOST)
            self.record(lost)
            return None
        request.meta[meta.JOB] = replace(job, is_due=False) if self.plan.options.offline else job
        if CONTINUES in request.meta:
            request.meta[meta.KEEP] = self.plan.keep
        return request

    def stored_form(self, request: Request, link: Link) -> Link:
        return link._replace(request=as_stored(request, self.spider))

    def record_ended(self) -> None:
        for opened in self.visits.ended():
            if not opened.is_abandoned:
                self.record(opened.visit)

    def tick(self) -> None:
        self.record_ended()

    async def _keep_ticking(self) -> None:
        """Also notices Ctrl-C, of which Scrapy sends no signal."""
        while True:
            await asyncio.sleep(TICK)
            self.tick()
            if not self.crawler.crawling or self.control.is_stopping:
                self.control.stop()

    def _link(self, request: Request, maker: OpenVisit | None, follow: Follow) -> Link:
        """The same requests get the same links again, which is how a resumed crawl knows them."""
        url = address_of(request)
        marks: list[object] = [] if request.method == "GET" and not request.body else [request.method, request.body]
        if (own := self.crawler.request_fingerprinter.fingerprint(request)) != fingerprint(request):
            marks.append(own)
        if request.dont_filter or type(self.df) is BaseDupeFilter:
            repeats = (maker.siblings if maker else self._unsourced).repeats
            repeats[key := repr([url, marks])] += 1
            marks += [f"{maker.visit.job.url} {maker.visit.job.variant}" if maker else "", repeats[key]]
        elif request.callback and not self.plan.seeds_itself:
            marks.append(getattr(request.callback, "__name__", ""))  # the page may also be read as a plain link
        follow = Follow.NEXT if follow is Follow.PAGE and CONTINUES in request.meta else follow
        return Link(url, "redirect" if follow is Follow.REDIRECT else "link", "", follow, variant_of(marks))


def _dupefilter(crawler: Crawler) -> BaseDupeFilter:
    """The store remembers what was seen. A file in JOBDIR would also hold requests that a crash has lost."""
    chosen = load_object(crawler.settings["DUPEFILTER_CLASS"])
    if crawler.settings["JOBDIR"] and issubclass(chosen, RFPDupeFilter):
        debug = crawler.settings.getbool("DUPEFILTER_DEBUG")
        return chosen(None, debug, fingerprinter=crawler.request_fingerprinter)  # type: ignore[no-any-return]
    made: BaseDupeFilter = build_from_crawler(chosen, crawler)
    return made


class _HostsWithRoom(DownloaderInterface):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._downloading, self._room = visits_of(crawler).downloading, plan_of(crawler).jobs_for_each_host
        self._wider = {slot: 2 * each.get("concurrency", 0) for slot, each in self.downloader.per_slot_settings.items()}

    def stats(self, possible_slots: Iterable[str]) -> list[tuple[int, str]]:
        counts = ((self._downloading[slot], slot) for slot in possible_slots)
        return [(busy, slot) for busy, slot in counts if busy < max(self._room, self._wider.get(slot, 0))]


class HostAwarePriorityQueue(DownloaderAwarePriorityQueue):
    """Also counts the requests that wait for their host's turn, or a paused host would take every place."""

    def __init__(self, crawler: Crawler, *arguments: Any, **named: Any) -> None:
        super().__init__(crawler, *arguments, **named)
        self._downloader_interface = _HostsWithRoom(crawler)
