"""The scheduler that keeps the store up to date, so that nothing pending lives in memory alone."""

import sqlite3
from collections import Counter, deque
from typing import Any

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.dupefilters import RFPDupeFilter

from webcrawl.fetching import meta
from webcrawl.fetching.address_guard import guard_of
from webcrawl.fetching.job_queue import JobQueue
from webcrawl.fetching.open_run import run_of
from webcrawl.fetching.requests import carried_objects, variant_of
from webcrawl.fetching.signals import send_or_raise, visit_ended
from webcrawl.fetching.visit_scheduler import VisitScheduler
from webcrawl.fetching.visits import OpenVisit
from webcrawl.items import HELD, SHARED, Job, Visit
from webcrawl.web.links import Follow, Link
from webcrawl.web.reasons import Cause, Reason
from webcrawl.web.rules import PAGE_LIMIT

VISITS_IN_A_COMMIT = 24


class StoreScheduler(VisitScheduler):
    """A spider's own requests go first, in Scrapy's order. Links become requests only when their turn comes."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        run = run_of(crawler)
        assert run
        self.store, self.frontier, self._recorder = run.store, run.frontier, run.recorder
        self.jobs = JobQueue(self.frontier, self.plan.jobs_for_each_host)
        self.visits.on_answer = self.jobs.mark_answered
        self._guard = guard_of(crawler)
        self._in_memory: dict[tuple[str, str], Request] = {}
        self._passed: Counter[int] = Counter()  # the hashes of the links that the dupefilter has let through
        self._past_limit: deque[Request] = deque()  # of max_pages, unless a page in flight fails
        self._uncommitted = 0

    def open(self, spider: Spider) -> Any:
        opening = super().open(spider)
        if isinstance(self.df, RFPDupeFilter):  # a resumed crawl must know other spellings of these too
            for url in self.frontier.requested_urls():
                self.df.request_seen(Request(url))
                self._passed[hash((url, ""))] = 1
        return opening

    def __len__(self) -> int:
        return max(self.frontier.pending - len(self.visits), len(self.mqs))

    def has_pending_requests(self) -> bool:
        self.record_ended()
        return bool(self.jobs.has_work or self.frontier.requested or self._past_limit or len(self.mqs))

    def offer(self, request: Request, link: Link, maker: OpenVisit | None) -> bool:
        key = hash((link.url, link.variant))
        if self.is_duplicate(request):
            if maker:  # still an edge, and perhaps a shorter way
                maker.visit.requests.append(link if key in self._passed else link._replace(follow=Follow.NO))
            return False
        if key in self._passed and not request.dont_filter:  # the project's dupefilter wants it again
            self._passed[key] += 1
            link = link._replace(variant=variant_of([link.variant, self._passed[key]]))
        self._passed.setdefault(key, 1)
        link = self.stored_form(request, link)
        is_taken = False
        with self.control.writing(self.store.folder):
            if maker:
                link = self._tied_to_siblings(request, link, maker)
                maker.visit.requests.append(link)
            else:
                self._guard.add_start(link.url)
            is_taken = self.frontier.offer(link, maker.visit.job if maker else None)
            if is_taken or (link.request in (HELD, SHARED) and self.frontier.may_be_taken_later(link)):
                self._in_memory[link.url, link.variant] = request
            self.queue_requested()
        return is_taken

    def _tied_to_siblings(self, request: Request, link: Link, maker: OpenVisit) -> Link:
        """Requests that fill one object between them cannot be resumed one by one."""
        inherited = set(map(id, carried_objects(maker.request))) if maker.visit.job.request == SHARED else ()
        carriers = maker.siblings.carriers
        for each in carried_objects(request):
            is_shared = id(each) in carriers
            if is_shared and (first := carriers[id(each)][1]):
                self.frontier.hold_together(first)
            carriers[id(each)] = each, None if is_shared else link
            link = link._replace(request=SHARED) if is_shared or id(each) in inherited else link
        return link

    def queue_requested(self) -> None:
        while self.frontier.requested:
            job = self.frontier.requested.popleft()
            if request := self.request_for(job, self._in_memory.pop((job.url, job.variant), None)):
                self.push(request)

    def next_request(self) -> Request | None:
        request = None
        self.record_ended()
        with self.control.writing(self.store.folder):
            self.queue_requested()
            request = None if self.control.is_stopping else self._next_queued() or self.next_link()
        if request:
            self.visits.run(request)
        return request

    def _next_queued(self) -> Request | None:
        while self._past_limit and self.frontier.is_full:
            self.frontier.leave_out(self._past_limit.popleft().meta[meta.JOB], PAGE_LIMIT)
        if self._past_limit and self.jobs.has_room_for_page:
            self.jobs.begin(self._past_limit[0].meta[meta.JOB])
            return self._past_limit.popleft()
        while request := super().next_request():
            job: Job = request.meta[meta.JOB]
            if self.visits.of(request) or job.asset or self.jobs.has_room_for_page:
                self.jobs.begin(job)
                return request
            self._past_limit.append(request)
        return self._next_queued() if self._past_limit and self.frontier.is_full else None

    def next_link(self) -> Request | None:
        if not (job := self.jobs.take()):
            return None
        self.crawler.stats.inc_value("scheduler/enqueued")
        self.crawler.stats.inc_value("scheduler/dequeued")
        return self.request_for(job)

    def record(self, visit: Visit) -> None:
        if not self.control.can_write:
            return
        with self.control.writing(self.store.folder):
            try:
                self._write(visit)
            except (OSError, sqlite3.DatabaseError):
                raise
            except Exception as error:  # one page must not end the crawl
                reason = Reason(Cause.OTHER, f"cannot be stored ({type(error).__name__})")
                (failed := Visit(visit.job)).fail(reason)
                self._write(failed)
            self.jobs.finish(visit.job)
            self._uncommitted += 1
            if self._uncommitted >= VISITS_IN_A_COMMIT:
                self._commit()

    def _write(self, visit: Visit) -> None:
        send_or_raise(self.crawler, visit_ended, visit=visit)
        self._recorder.record(visit)

    def tick(self) -> None:
        """Commits a slow crawl's visits in good time."""
        super().tick()
        with self.control.writing(self.store.folder):
            self._commit()

    def _commit(self) -> None:
        if self.control.can_write:
            self.store.commit()
        self._uncommitted = 0
