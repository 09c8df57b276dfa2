"""Stop a crawl, and remember how it went."""

import asyncio
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from scrapy.crawler import Crawler

from webcrawl.errors import Exit, WebcrawlError
from webcrawl.fetching.failures import StoppedError
from webcrawl.fetching.per_crawler import PerCrawler
from webcrawl.store.database import StoreError, store_failure


class Control:
    def __init__(self, crawler: Crawler) -> None:
        self.status = Exit.COMPLETE
        self.error: WebcrawlError | None = None
        self.notes: list[str] = []  # for the summary
        self.is_stopping = False
        self.limit_met: str | None = None  # the option that stopped the run
        self.cleanup = ExitStack()  # closed last of all
        self._crawler = crawler
        self._waiting: dict[asyncio.Task[Any], float] = {}  # each with its grace
        self._in_grace: dict[asyncio.Task[Any], asyncio.TimerHandle] = {}
        self._stopping: asyncio.Future[None] | None = None

    @property
    def can_write(self) -> bool:
        return not isinstance(self.error, StoreError)

    def fail(self, error: WebcrawlError) -> None:
        """The first error is the one that the user sees, unless the store itself fails later."""
        if not self.error or (self.can_write and isinstance(error, StoreError)):
            self.error, self.status = error, error.status

    def stop(self, error: WebcrawlError | None = None) -> None:
        """End the crawl now. What is in flight stays pending."""
        if error:
            self.fail(error)
        self.is_stopping = True
        while self._waiting:
            task, grace = self._waiting.popitem()
            if grace:
                self._in_grace[task] = task.get_loop().call_later(grace, task.cancel)
            else:
                task.cancel()
        if not self._stopping and self._crawler.engine.running:
            self._stopping = asyncio.ensure_future(self._stop_engine())

    async def _stop_engine(self) -> None:
        if self._crawler.engine.running:  # Ctrl-C may have come in between
            await self._crawler.engine.stop_async()

    @contextmanager
    def interruptible(self, grace: float = 0) -> Iterator[None]:
        """A wait in this block ends with StoppedError when the crawl is stopped, or `grace` seconds later."""
        task = asyncio.current_task()
        assert task
        if self.is_stopping:
            raise StoppedError
        self._waiting[task] = grace
        try:
            yield
        except asyncio.CancelledError:
            if not self.is_stopping:
                raise
            task.uncancel()
            raise StoppedError from None
        finally:
            self._waiting.pop(task, None)
            if timer := self._in_grace.pop(task, None):
                timer.cancel()

    @contextmanager
    def writing(self, folder: Path) -> Iterator[None]:
        """A disk or a store that fails stops the crawl, and what was committed stands."""
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            self.stop(store_failure(folder, error))


@PerCrawler
def control_of(crawler: Crawler) -> Control:
    return Control(crawler)
