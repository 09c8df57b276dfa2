"""When a crawl closes: settle the run, write every output from the store, and say what happened."""

import logging
import os
import signal
import sqlite3
import sys
import threading
import time

from scrapy import signals
from scrapy.crawler import Crawler

from webcrawl.errors import Exit, WebcrawlError
from webcrawl.exports.feeds import Feed
from webcrawl.extensions.progress import QUIET_SETTING, ProgressExtension
from webcrawl.fetching.books import Books
from webcrawl.fetching.crawl import Component, DiskError, disk_failure
from webcrawl.report.page import write_report
from webcrawl.report.summary import summarize
from webcrawl.store import listing, runs
from webcrawl.store.duplicates import mark_duplicates
from webcrawl.store.runs import State
from webcrawl.summary import Summary
from webcrawl.words import counted

_STATES = {Exit.FAILED: State.FAILED, Exit.INCOMPLETE: State.FAILING}


class ClosingExtension(Component):
    """Each step can be done again, and the run is marked as ended last, so a crash in here loses nothing."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._began = time.monotonic()
        crawler.signals.connect(self._close, signals.spider_closed)

    async def _close(self, reason: str) -> None:
        if progress := self.crawler.get_extension(ProgressExtension):
            await progress.stop()
        with self.crawl.cleanup:
            books = self.crawl.books
            if not books or self.crawl.is_scratch or isinstance(self.crawl.error, DiskError):
                return
            try:
                summary = self._conclude(books, reason)
            except (OSError, sqlite3.Error) as error:
                self.crawl.error = disk_failure(books.store.folder, error)
                return
            except WebcrawlError as error:
                self.crawl.error = error
                return
        self.crawl.status = summary.status
        if not self.crawl.error and (summary.status or not self.crawler.settings.getbool(QUIET_SETTING)):
            text = "\n".join(summary.lines(time.monotonic() - self._began))
            print(text, file=sys.stderr)
            if self.crawler.settings["LOG_FILE"]:  # under Scrapyd, that is all that anyone sees
                logging.getLogger(__name__).warning(text)

    def _conclude(self, books: Books, reason: str) -> Summary:
        store, scope = books.store, books.frontier.rules.scope
        books.commit()
        cut_short = self._cut_short(books, reason)
        summary = summarize(store, scope, cut_short=cut_short)
        if summary.is_whole and runs.mark_unlinked(store, books.run):
            summary = summarize(store, scope)
        if self.crawl.error:
            summary.conclude(Exit.FAILED, f"failed: {self.crawl.error}")
        elif reason == "start_error":
            summary.conclude(Exit.FAILED, "failed: the spider's start() raised an error")
        summary.notes += self.crawl.notes
        summary.to_open = store.folder / "report.html"
        mark_duplicates(store)
        if finish := getattr(self.crawler.spider, "finish_crawl", None):
            finish(store, summary)
        store.bodies.sweep()
        self._write_outputs(books, summary)
        runs.end_run(store, books.run, State.UNFINISHED if cut_short else _STATES.get(summary.status, State.COMPLETE))
        return summary

    def _cut_short(self, books: Books, reason: str) -> str:
        if reason == "shutdown" and (books.has_work or self.crawl.plan.seeds_itself or self.options.sitemap):
            if threading.current_thread() is threading.main_thread():
                signal.signal(signal.SIGINT, signal.SIG_DFL)  # a second Ctrl-C need not wait for the outputs
            return "interrupted"
        return f"stopped ({reason})" if books.frontier.pending and reason != "finished" else ""

    def _write_outputs(self, books: Books, summary: Summary) -> None:
        store = books.store
        for write in self.crawl.outputs:
            write(store)
        if self.options.warc:
            from webcrawl.exports.warc import write_warc

            summary.notes += write_warc(store, store.folder / "crawl.warc.gz")
            summary.results.append(f"archived to {store.folder / 'crawl.warc.gz'}")
        for feed in books.feeds:
            if summary.status is Exit.FAILED and feed.has_content:
                summary.results.append(f"{feed.path} is left as it was")
                continue
            count = _write_feed(books, feed)
            summary.results += [f"{counted(count, 'item')} in {feed.path}"] if feed.path else []
        write_report(store, summary)


def _write_feed(books: Books, feed: Feed) -> int:
    """A resumed run adds all its items to a file again, so what it added before is first taken back."""
    store, key = books.store, f"added to {feed.path}"
    if feed.overwrite or not feed.path or (feed.path.exists() and not feed.path.is_file()):
        return feed.write(listing.columns(store), listing.items(store))
    size = feed.path.stat().st_size if feed.path.exists() else 0
    run, before, after = store.meta(key) or (0, 0, 0)
    if (run, after) == (books.run.id, size) and size:
        os.truncate(feed.path, size := before)
    count = feed.write(listing.columns(store), listing.items(store))
    store.set_meta(key, (books.run.id, size, feed.path.stat().st_size))
    return count
