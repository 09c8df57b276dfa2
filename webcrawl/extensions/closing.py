"""When a crawl closes: settle the run, write every output from the store, and say what happened."""

import asyncio
import logging
import signal
import sqlite3
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Self, cast

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider

from webcrawl.errors import Exit, WebcrawlError, complain
from webcrawl.extensions.feeds import FeedExtension
from webcrawl.extensions.progress import QUIET_SETTING, ProgressExtension
from webcrawl.extensions.results import ResultGiver
from webcrawl.fetching.control import control_of
from webcrawl.fetching.open_run import TEMPORARY_SETTING, OpenRun, run_of
from webcrawl.fetching.plan import COMMAND_SETTING, plan_of
from webcrawl.fetching.reading_pool import pool_of
from webcrawl.fetching.signals import outputs_wanted, pipelines_closing, send_or_raise
from webcrawl.fetching.visit_scheduler import VisitScheduler
from webcrawl.fetching.visits import visits_of
from webcrawl.report.page import load_templates, report_of, save_report
from webcrawl.report.summary import summarize
from webcrawl.store import guesses, listing, runs
from webcrawl.store.database import store_failure
from webcrawl.store.duplicates import mark_duplicates
from webcrawl.store.runs import State
from webcrawl.summary import Summary

_STATES = {Exit.FAILED: State.FAILED, Exit.INCOMPLETE: State.FAILING}
_SIGNS_OF_LOSS = ("spider_exceptions/count", "retry/max_reached")


class ClosingExtension:
    """Each step can be done again, and the run is marked as ended last, so a crash in here loses nothing."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler, self._plan, self._control = crawler, plan_of(crawler), control_of(crawler)
        self._began = time.monotonic()
        self._run: OpenRun | None = None
        self._cut_short = ""
        self._has_closed = asyncio.Event()
        self._results = ResultGiver(crawler)
        self._concluding: asyncio.Future[Summary | None] | None = None
        crawler.signals.connect(self._open, signals.spider_opened)
        crawler.signals.connect(self._conclude, pipelines_closing)
        crawler.signals.connect(self._close, signals.spider_closed)
        crawler.signals.connect(self._wait_until_closed, signals.engine_stopped)
        if self._plan.items is not listing.ItemSource.ITEMS:
            crawler.signals.connect(self._conclude_before_closing, signals.spider_idle)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _open(self) -> None:
        self._run = run_of(self._crawler)
        feeds, early = self._crawler.get_extension(FeedExtension), getattr(self._crawler.spider, "early_results", None)
        if self._run and early and feeds and self._plan.items is listing.ItemSource.RESULTS and feeds.has_ready_pipe():
            self._results.start_early(self._run.store, early)

    def _conclude_before_closing(self) -> None:
        """A pipeline may download something for the items that come last, so the engine must still be open."""
        if self._run:
            self._closing = asyncio.ensure_future(self._close_if_idle())
            raise DontCloseSpider

    async def _close_if_idle(self) -> None:
        engine = self._crawler.engine
        if engine.running and engine.spider and not self._concluding and engine.spider_is_idle():
            await self._conclude()
            if engine.running and engine.spider:
                await engine.close_spider_async(reason="finished")

    async def _conclude(self) -> Summary | None:
        self._concluding = self._concluding or asyncio.ensure_future(self._settle())
        return await self._concluding

    async def _settle(self) -> Summary | None:
        """Work out what the run came to, and give the items that could not be known before."""
        if progress := self._crawler.get_extension(ProgressExtension):
            await progress.stop()
        await self._results.stop_early()
        if self._run:
            cast(VisitScheduler, self._crawler.engine.scheduler).tick()
        if not (run := self._run) or not self._control.can_write:
            return None
        with self._reporting_failure(run):
            summary = self._summary(run)
            if feeds := self._crawler.get_extension(FeedExtension):
                if summary.status is Exit.FAILED:
                    feeds.spare_existing_files()
                if self._plan.items is not listing.ItemSource.ITEMS:
                    feeds.expect_columns(listing.columns(run.store))
            if self._plan.items is not listing.ItemSource.ITEMS:
                await self._results.give_rest(run.store)
            return summary
        return None

    def _summary(self, run: OpenRun) -> Summary:
        store, scope = run.store, run.frontier.rules.scope
        self._cut_short = self._why_cut_short(run)
        pool_of(self._crawler).offer(load_templates)
        guesses.settle(store)
        summary = summarize(store, scope, cut_short=self._cut_short)
        summary.is_whole &= not self._plan.options.offline  # it cannot tell what the site has dropped
        if summary.is_whole and not self._control.error and runs.mark_unlinked(store, run.run):
            summary = summarize(store, scope)
        self._note_error(summary)
        summary.to_open = store.folder / "report.html"
        mark_duplicates(store)
        if finish := getattr(self._crawler.spider, "finish_crawl", None):
            finish(store, summary)
        return summary

    def _why_cut_short(self, run: OpenRun) -> str:
        if not run.frontier.pending and visits_of(self._crawler).start_is_done:
            return ""
        if self._control.limit_met:
            return f"stopped at {self._control.limit_met}"
        if self._crawler.engine.running and not self._control.is_stopping:
            return "stopped"
        if threading.current_thread() is threading.main_thread() and self._crawler.settings.getbool(COMMAND_SETTING):
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # a second Ctrl-C need not wait for the outputs
        return "interrupted"

    def _note_error(self, summary: Summary) -> None:
        if self._control.error:
            summary.conclude(Exit.FAILED, f"failed: {self._control.error}")

    async def _wait_until_closed(self) -> None:
        """After a Ctrl-C that comes while the spider is closing, Scrapy would end the process at once."""
        if self._run:
            await self._has_closed.wait()

    async def _close(self, spider: Spider, reason: str) -> None:
        try:
            await self._end_run(spider, reason)
        finally:
            self._has_closed.set()

    async def _end_run(self, spider: Spider, reason: str) -> None:
        with self._control.cleanup:
            summary = await self._conclude()
            if feeds := self._crawler.get_extension(FeedExtension):
                if not summary and self._control.error:
                    feeds.spare_existing_files()
                await feeds.close_spider(spider)
            if self._run and summary and self._control.can_write:
                summary.notes += [f"closed with the reason {reason}"] * (reason not in ("finished", "shutdown"))
                summary.notes += self._control.notes
                summary.results += feeds.results() if feeds else ()
                with self._reporting_failure(self._run):
                    await self._write_outputs(self._run, summary)
        if not self._control.error:
            self._control.status = summary.status if summary else self._status_without_store(reason)
        with suppress(OSError):  # the terminal may be gone
            self._say(summary)

    async def _write_outputs(self, run: OpenRun, summary: Summary) -> None:
        store = run.store
        self._note_error(summary)
        store.bodies.sweep()
        if self._plan.options.warc:
            from webcrawl.exports.warc import write_warc

            summary.notes += write_warc(store, store.folder / "crawl.warc.gz")
            summary.results.append(f"archived to {store.folder / 'crawl.warc.gz'}")
        if not self._crawler.settings.getbool(TEMPORARY_SETTING):  # or the folder is about to be deleted
            report = pool_of(self._crawler).begin(partial(report_of, store, summary))
            send_or_raise(self._crawler, outputs_wanted, store=store)
            save_report(store, await report())
        runs.end_run(
            store, run.run, State.UNFINISHED if self._cut_short else _STATES.get(summary.status, State.COMPLETE)
        )

    def _status_without_store(self, reason: str) -> Exit:
        has_lost = any(map(self._crawler.stats.get_value, _SIGNS_OF_LOSS))
        return Exit.INCOMPLETE if has_lost or reason != "finished" else Exit.COMPLETE

    def _say(self, summary: Summary | None) -> None:
        settings = self._crawler.settings
        if self._control.error:
            if self._run and not settings.getbool(COMMAND_SETTING):
                complain(self._control.error)
        elif summary and (summary.status or not settings.getbool(QUIET_SETTING)):
            summary.to_open = None if settings.getbool(TEMPORARY_SETTING) else summary.to_open
            text = "\n".join(summary.lines(time.monotonic() - self._began))
            print(text, file=sys.stderr)
            if settings["LOG_FILE"]:  # under Scrapyd, that is all that anyone sees
                logging.getLogger(__name__).warning(text)

    @contextmanager
    def _reporting_failure(self, run: OpenRun) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            self._control.fail(store_failure(run.store.folder, error))
        except WebcrawlError as error:
            self._control.fail(error)
        except Exception as error:
            logging.getLogger(__name__).exception("The crawl could not be closed")
            self._control.fail(WebcrawlError(f"the outputs could not be written: {type(error).__name__}: {error}"))
