"""The store, opened for one run: it hands out jobs, host by host, and takes back visits."""

import os
import sqlite3
from collections import OrderedDict, deque
from dataclasses import dataclass, field, replace
from pathlib import Path

from scrapy.settings import BaseSettings

from webcrawl.exports.feeds import feeds_of
from webcrawl.fetching.plan import Plan
from webcrawl.items import Job, Visit
from webcrawl.store import listing, recovery, runs
from webcrawl.store.database import Store
from webcrawl.store.frontier import Frontier
from webcrawl.store.recorder import Recorder
from webcrawl.web.links import Link
from webcrawl.web.reasons import Cause, Reason
from webcrawl.web.rules import PAGE_LIMIT

MOST_OPEN_JOBS = 4000
VISITS_IN_A_COMMIT = 24
_READ_AHEAD = 32


@dataclass
class _Lane:
    waiting: deque[Job] = field(default_factory=deque)
    open: set[int] = field(default_factory=set)


class Books:
    def __init__(self, plan: Plan, settings: BaseSettings, folder: Path) -> None:
        self.feeds = feeds_of(settings, plan.spider, plan.default_feed)
        self.store = Store.claim(folder, plan.spider)
        invocation = {
            "arguments": plan.public_arguments | plan.options.public,
            "directory": str(Path.cwd()),
            "settings": os.environ.get("SCRAPY_SETTINGS_MODULE", "webcrawl.settings"),
            "feeds": [f"{feed.path}:{feed.format}" for feed in self.feeds if feed.path and feed.overwrite],
        }
        only_due = plan.options.refresh == "due"
        listing.declare_items(self.store, plan.items, plan.columns)
        self.run, self.resumed = runs.begin_run(self.store, plan.shape, plan.recipe, invocation, scheduled=only_due)
        recovery.prepare(self.store, self.run)
        self.frontier = Frontier(self.store, self.run, plan.rules(), only_due=only_due)
        self.recorder = Recorder(self.store, self.frontier)
        # Twice the concurrency, so that a request is always waiting when another ends.
        self.jobs_for_each_host = 2 * plan.options.concurrency
        self._lanes: dict[str, _Lane] = {}
        self._ready: OrderedDict[str, None] = OrderedDict()
        self._held_back: dict[str, None] = {}
        self._open = self._open_pages = 0
        self._uncommitted = 0
        if not plan.seeds_itself:
            self.frontier.seed(Link(url) for url in plan.starts.urls)

    @property
    def has_work(self) -> bool:
        return bool(self._open or self._ready or self.frontier.woken_hosts)

    def take(self) -> Job | None:
        """The next job of the next host that has room for one. A host that is slow fills only its own lane."""
        self._ready.update(self.frontier.woken_hosts)
        self.frontier.woken_hosts.clear()
        while self._ready and self._open < MOST_OPEN_JOBS:
            host, _ = self._ready.popitem(last=False)
            if job := self._take_from(host):
                self._ready[host] = None
                self._open += 1
                self._open_pages += not job.asset
                return job
        return None

    def _take_from(self, host: str) -> Job | None:
        lane = self._lanes.setdefault(host, _Lane())
        limit = self.frontier.rules.max_pages
        while len(lane.open) < self.jobs_for_each_host:
            if not lane.waiting:
                jobs = self.frontier.jobs(host, len(lane.open) + _READ_AHEAD)
                lane.waiting.extend(job for job in jobs if job.id not in lane.open)
            if not lane.waiting:
                break
            if lane.waiting[0].asset or limit is None or self.frontier.pages + self._open_pages < limit:
                lane.open.add(lane.waiting[0].id)
                return lane.waiting.popleft()
            if not self.frontier.is_full:
                self._held_back[host] = None  # one of the pages in flight may fail, and leave room
                break
            if self.frontier.is_asset(lane.waiting[0]):
                lane.waiting[0] = replace(lane.waiting[0], asset=True)
            else:
                self.frontier.leave_out(lane.waiting.popleft(), PAGE_LIMIT)
        if not lane.open and not lane.waiting:
            del self._lanes[host]
        return None

    def is_open(self, job: Job) -> bool:
        return job.host in self._lanes and job.id in self._lanes[job.host].open

    def record(self, visit: Visit) -> None:
        """Raises OSError or sqlite3.OperationalError when the disk fails."""
        job = visit.job
        try:
            self.recorder.record(visit)
        except (OSError, sqlite3.OperationalError):
            raise
        except Exception as error:  # one page must not end the crawl
            failed = Visit(job, status=visit.status)
            failed.fail(Reason(Cause.OTHER, f"cannot be stored ({type(error).__name__})"))
            self.recorder.record(failed)
        self._lanes[job.host].open.remove(job.id)
        self._open -= 1
        self._open_pages -= not job.asset
        self._ready.update({job.host: None, **self._held_back})
        self._held_back.clear()
        self._uncommitted += 1
        if self._uncommitted >= VISITS_IN_A_COMMIT:
            self.commit()

    def commit(self) -> None:
        self.store.commit()
        self._uncommitted = 0
