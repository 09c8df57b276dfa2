"""What the components of one crawler share."""

import asyncio
import sqlite3
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Self
from weakref import WeakKeyDictionary

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.utils.spider import DefaultSpider

from webcrawl.errors import Exit, WebcrawlError
from webcrawl.fetching.address_guard import AddressGuard
from webcrawl.fetching.books import Books
from webcrawl.fetching.jar import Jar
from webcrawl.fetching.limiter import HostLimiter, LocalLimiter
from webcrawl.fetching.plan import Plan
from webcrawl.items import Visit
from webcrawl.store.database import Store
from webcrawl.web import robots
from webcrawl.web.pacing import PaceSettings

WORKER_SETTING = "WEBCRAWL_WORKER"
"""Set in a worker, which has no store: its scheduler gets the jobs from another machine and sends the visits back."""


class Crawl:
    def __init__(self, crawler: Crawler) -> None:
        spider, settings = crawler.spider or DefaultSpider(), crawler.settings  # `scrapy shell` has none yet
        self.plan: Plan = spider.make_plan() if hasattr(spider, "make_plan") else Plan.for_ordinary(spider, settings)
        if assignment := settings.get(WORKER_SETTING):
            self.plan.adopt_session(assignment.notice.credentials, has_cookies=bool(assignment.notice.cookies))
        self.options = options = self.plan.options
        self.token = robots.product_token(options.user_agent)
        self.limiter: HostLimiter = LocalLimiter(PaceSettings(options.delay, options.delay_factor, options.concurrency))
        self.guard = AddressGuard(self.plan.starts.urls, is_open=options.private)
        self.jars: defaultdict[object, Jar] = defaultdict(Jar)
        self.held_requests: dict[tuple[str, str], Request] = {}
        self.status = Exit.FAILED
        self.error: WebcrawlError | None = None
        self.stopping = asyncio.Event()
        self.cleanup = ExitStack()
        self.books: Books | None = None
        self.record: Callable[[Visit], None] = self._record
        self.outputs: list[Callable[[Store], None]] = []  # written when the crawl closes
        self.notes: list[str] = []  # for the summary
        self._crawler = crawler
        self._stop: asyncio.Future[None] | None = None

    def open(self) -> None:
        """Claim the folder. This comes after the options are checked, so that a bad one leaves nothing behind."""
        settings = self._crawler.settings
        has_store = self._crawler.spider is not None and not settings.get(WORKER_SETTING)
        # `scrapy fetch` only looks at a page, and should leave no folder.
        self.is_scratch = not has_store or isinstance(self._crawler.spider, DefaultSpider)
        if self.is_scratch:
            folder = Path(self.cleanup.enter_context(tempfile.TemporaryDirectory(prefix="webcrawl-")))
        else:
            folder = self.plan.folder
        try:
            self.books = Books(self.plan, settings, folder) if has_store else None
        except (OSError, sqlite3.Error) as error:
            raise disk_failure(folder, error) from None
        if self.books:
            self.cleanup.callback(self.books.store.close)
        self.scratch = self.books.store.scratch if self.books else folder
        self.rules = self.books.frontier.rules if self.books else self.plan.rules()

    def _record(self, visit: Visit) -> None:
        assert self.books
        self.books.record(visit)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A disk that fails stops the crawl, and what was committed stands."""
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            if self.books:
                self.books.store.db.rollback()
            self.stop(disk_failure(self.plan.folder, error))

    def stop(self, error: WebcrawlError | None = None) -> None:
        """End the crawl now. What is in flight stays pending."""
        self.error = self.error or error
        self.stopping.set()
        if not self._stop and self._crawler.engine.running:
            self._stop = asyncio.ensure_future(self._crawler.engine.stop_async())

    def close(self, reason: str) -> None:
        """End the crawl once the requests in flight are done."""
        self._closing = asyncio.ensure_future(self._crawler.engine.close_spider_async(reason=reason))


class DiskError(WebcrawlError):
    pass


def disk_failure(folder: Path, error: Exception) -> DiskError:
    where, cause = getattr(error, "filename", None) or folder, getattr(error, "strerror", None) or error
    return DiskError(f"cannot write to {where}: {cause}. When that is mended, the same command continues.")


_crawls: WeakKeyDictionary[Crawler, Crawl] = WeakKeyDictionary()


def crawl_of(crawler: Crawler) -> Crawl:
    if crawler not in _crawls:
        _crawls[crawler] = Crawl(crawler)
    return _crawls[crawler]


class Component:
    """A middleware, pipeline or extension that knows its crawl."""

    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.crawl = crawl_of(crawler)
        self.options = self.crawl.options

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)
