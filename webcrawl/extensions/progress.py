"""Show how the crawl is going: a live line in a terminal, a few plain lines in a pipe or a log."""

import asyncio
import sys
import time
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler

from webcrawl.crawl.context import Crawl, crawl_of
from webcrawl.crawl.open_run import OpenRun
from webcrawl.crawl.scrapy_settings import QUIET_SETTING, TEMPORARY_SETTING
from webcrawl.messages.words import spelled_size
from webcrawl.store import runs
from webcrawl.web.reasons import Outcome

FIRST_PLAIN_LINE = 15.0
LONGEST_SILENCE = 600.0


class ProgressExtension:
    def __init__(self, crawler: Crawler, crawl: Crawl) -> None:
        self._crawler, self._crawl = crawler, crawl
        self._began = time.monotonic()
        self._showing: asyncio.Future[None] | None = None
        if not crawler.settings.getbool(QUIET_SETTING):
            crawler.signals.connect(self._open, signals.spider_opened)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler, crawl_of(crawler))

    def _open(self) -> None:
        if not (run := self._crawl.run):
            return
        verb = "resuming" if run.is_resumed else "updating" if runs.is_update(run.store, run.run) else "crawling into"
        if not self._crawler.settings.getbool(TEMPORARY_SETTING):
            print(f"{self._crawl.plan.spider}: {verb} {run.store.folder}", file=sys.stderr)
        is_live = sys.stderr.isatty() and self._crawler.settings["LOG_LEVEL"] not in ("DEBUG", "INFO")
        self._showing = asyncio.ensure_future(self._show_live(run) if is_live else self._show_plain(run))

    async def stop(self) -> None:
        if self._showing:
            self._showing.cancel()
            await asyncio.wait([self._showing])

    def _line(self, run: OpenRun) -> str:
        done, failed = run.recorder.outcomes.total(), run.recorder.outcomes[Outcome.FAILED]
        rate, size = done / (time.monotonic() - self._began), spelled_size(run.recorder.bytes)
        return f"{done:,} done, {run.frontier.pending:,} queued, {failed:,} failed, {rate:.1f}/s, {size}"

    async def _show_live(self, run: OpenRun) -> None:
        from rich.console import Console

        with Console(stderr=True).status(self._line(run)) as status:
            while True:
                await asyncio.sleep(0.2)
                status.update(self._line(run))

    async def _show_plain(self, run: OpenRun) -> None:
        silence = FIRST_PLAIN_LINE
        while True:
            await asyncio.sleep(silence)
            print(f"  {self._line(run)}", file=sys.stderr)
            silence = min(2 * silence, LONGEST_SILENCE)
