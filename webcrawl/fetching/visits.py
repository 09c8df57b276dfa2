"""The visits that are under way: from the scheduler, through any retries, until their last item has been handled."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from webcrawl.fetching import meta
from webcrawl.fetching.failures import StoppedError, reason_of
from webcrawl.fetching.observing import observe
from webcrawl.fetching.per_crawler import PerCrawler
from webcrawl.fetching.requests import Siblings, unfollowed_link
from webcrawl.items import Job, Visit
from webcrawl.web.links import Follow
from webcrawl.web.reasons import Cause, Outcome, Reason

DROPPED = Reason(Cause.OTHER, "dropped by a downloader middleware")


@dataclass(eq=False)
class OpenVisit:
    visit: Visit
    request: Request  # the latest try
    is_answered: bool = False  # the downloader is done with it
    is_abandoned: bool = False  # the crawl was stopped, and the job stays pending
    announced: dict[Request, Follow] = field(default_factory=dict)  # made, and not yet at the scheduler
    siblings: Siblings = field(default_factory=Siblings)


class Visits:
    def __init__(self, crawler: Crawler) -> None:
        self.start_is_done = False  # the spider's start() has run out
        self.downloading: Counter[str] = Counter()  # by download slot
        self.on_answer: Callable[[Job], None] = lambda _: None
        self._crawler = crawler
        self._start: Request | None = None
        self._open: dict[int, OpenVisit] = {}
        self._running: dict[Request, OpenVisit] = {}
        self._slots: dict[Request, str] = {}
        self._makers: dict[Request, OpenVisit] = {}
        self._in_errback: dict[OpenVisit, None] = {}

    def __len__(self) -> int:
        return len(self._open)

    def of(self, request: Request | None) -> Visit | None:
        opened = self._opened(request)
        return opened.visit if opened else None

    def at(self, url: str | None) -> Visit | None:
        return next(
            (each.visit for each in self._open.values() if each.visit.job.url == url and each.is_answered), None
        )

    def _opened(self, request: Request | None) -> OpenVisit | None:
        job: Job | None = request.meta.get(meta.JOB) if request else None
        return self._open.get(job.id) if job else None

    def run(self, request: Request) -> None:
        """The scheduler hands a request to the engine."""
        job: Job = request.meta[meta.JOB]
        opened = self._open.get(job.id) or self._open.setdefault(job.id, OpenVisit(Visit(job), request))
        opened.request, self._running[request] = request, opened
        self._slots[request] = slot = self._crawler.engine.downloader.get_slot_key(request)
        self.downloading[slot] += 1

    def is_another_try(self, request: Request) -> bool:
        """Whether a downloader middleware has put this in the place of a request that is under way."""
        opened = self._opened(request)
        return opened is not None and not opened.is_answered and request not in self._makers

    def wait_for(self, another_try: Request) -> None:
        opened = self._opened(another_try)
        assert opened
        self._running.pop(opened.request, None)
        self._leave_downloader(opened.request)

    def answer(self, request: Request, response: Response) -> None:
        if opened := self._answered(request):
            observe(opened.visit, request, response)

    def redirect(self, request: Request, response: Response, following: Request) -> None:
        """A redirect ends its visit, so that the next hop is a job like any other."""
        if opened := self._answered(request):
            observe(opened.visit, request, response)
            opened.visit.outcome, opened.visit.reason, opened.visit.requests = Outcome.REDIRECTED, None, []
            self.announce(following, request, Follow.REDIRECT)

    def fail(self, request: Request, error: BaseException) -> None:
        if not (opened := self._answered(request)):
            return
        reason = reason_of(error)
        is_skipped = isinstance(error, IgnoreRequest) or reason.cause is Cause.TOO_LARGE
        (opened.visit.skip if is_skipped and reason.cause is not Cause.REDIRECTS else opened.visit.fail)(reason)
        if isinstance(error, StoppedError):
            opened.is_abandoned, request.errback = True, None  # nothing has gone wrong with it
        elif request.errback:
            self._in_errback[opened] = None

    def abandon(self, request: Request | None) -> None:
        if opened := self._opened(request):
            opened.is_abandoned = True

    def _answered(self, request: Request) -> OpenVisit | None:
        opened = self._running.get(request)
        if not opened or opened.is_answered:
            return None
        opened.is_answered = True
        self.on_answer(opened.visit.job)
        self._leave_downloader(request)
        return opened

    def _leave_downloader(self, request: Request) -> None:
        if (slot := self._slots.pop(request, None)) is not None:
            self.downloading[slot] -= 1
            if not self.downloading[slot]:
                del self.downloading[slot]

    def announce(self, request: Request, source: Request | None, follow: Follow = Follow.PAGE) -> None:
        """`request` comes of the visit of `source`, and is on its way to the scheduler."""
        if (opened := self._opened(source)) and request not in self._makers:
            opened.announced[request], self._makers[request] = follow, opened

    def announce_start(self, request: Request) -> None:
        self._start = request

    def maker_of(self, request: Request) -> tuple[OpenVisit | None, Follow]:
        """The visit that a new request comes of, if any, and how."""
        if opened := self._makers.pop(request, None):
            return opened, opened.announced.pop(request)
        if request is self._start:
            return None, Follow.PAGE
        # What an errback yields after a failed download passes no spider middleware.
        return self._opened(request) or next(reversed(self._in_errback), None), Follow.PAGE

    def ended(self) -> Iterator[OpenVisit]:
        """Those that the engine is done with, of which it sends no signal."""
        engine = self._crawler.engine
        scraping = engine.scraper.slot.active if engine.scraper.slot else ()
        gone = (self._running.keys() - engine.downloader.active).difference(scraping)
        for opened in sorted(map(self._running.pop, gone), key=lambda each: each.visit.job.id):
            visit = opened.visit
            del self._open[visit.job.id]
            self._in_errback.pop(opened, None)
            self._leave_downloader(opened.request)
            if not opened.is_answered:
                visit.skip(DROPPED)
            for request, follow in opened.announced.items():
                del self._makers[request]
                visit.requests.append(unfollowed_link(request, follow))
            yield opened


@PerCrawler
def visits_of(crawler: Crawler) -> Visits:
    return Visits(crawler)
