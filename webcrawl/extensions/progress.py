"""Show how the crawl is going: a live line in a terminal, a few plain lines in a pipe or a log."""

import asyncio
import sys
import time

from scrapy import signals
from scrapy.crawler import Crawler

from webcrawl.fetching.books import Books
from webcrawl.fetching.crawl import Component
from webcrawl.web.reasons import Outcome
from webcrawl.words import spelled_size

QUIET_SETTING = "WEBCRAWL_QUIET"
"""When true, nothing is said of a crawl that goes well."""

FIRST_PLAIN_LINE = 15.0
LONGEST_SILENCE = 600.0


class ProgressExtension(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._began = time.monotonic()
        self._showing: asyncio.Future[None] | None = None
        if not crawler.settings.getbool(QUIET_SETTING):
            crawler.signals.connect(self._open, signals.spider_opened)

    def _open(self) -> None:
        if not (books := self.crawl.books) or self.crawl.is_scratch:
            return
        is_update = books.store.value("SELECT count(*) FROM runs WHERE shape = ?", books.run.shape) > 1
        verb = "resuming" if books.resumed else "updating" if is_update else "crawling into"
        print(f"{self.crawl.plan.spider}: {verb} {books.store.folder}", file=sys.stderr)
        is_live = sys.stderr.isatty() and self.crawler.settings["LOG_LEVEL"] not in ("DEBUG", "INFO")
        self._showing = asyncio.ensure_future(self._show_live(books) if is_live else self._show_plain(books))

    async def stop(self) -> None:
        if self._showing:
            self._showing.cancel()
            await asyncio.wait([self._showing])

    def _line(self, books: Books) -> str:
        done, failed = books.recorder.outcomes.total(), books.recorder.outcomes[Outcome.FAILED]
        rate, size = done / (time.monotonic() - self._began), spelled_size(books.recorder.bytes)
        return f"{done:,} done, {books.frontier.pending:,} queued, {failed:,} failed, {rate:.1f}/s, {size}"

    async def _show_live(self, books: Books) -> None:
        from rich.console import Console

        with Console(stderr=True).status(self._line(books)) as status:
            while True:
                await asyncio.sleep(0.2)
                status.update(self._line(books))

    async def _show_plain(self, books: Books) -> None:
        silence = FIRST_PLAIN_LINE
        while True:
            await asyncio.sleep(silence)
            print(f"  {self._line(books)}", file=sys.stderr)
            silence = min(2 * silence, LONGEST_SILENCE)
