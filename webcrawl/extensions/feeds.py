"""Scrapy's feed exporter, which also has the items of a resumed crawl, and lets no failure pass in silence."""

import asyncio
import logging
import os
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import chain, starmap
from pathlib import Path
from typing import Any

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.extensions.feedexport import FeedExporter, FeedSlot, ItemFilter, apply_uri_params
from scrapy.extensions.postprocessing import PostProcessingManager

from webcrawl.errors import OptionError, WebcrawlError
from webcrawl.exports import feeds
from webcrawl.exports.exporters import SpreadsheetExporter
from webcrawl.exports.stored_items import fields_of, rebuilt, stored_item
from webcrawl.exports.tables import TableExporter
from webcrawl.fetching.control import control_of
from webcrawl.fetching.open_run import run_of
from webcrawl.fetching.plan import COMMAND_SETTING, plan_of
from webcrawl.items import StoredItem
from webcrawl.store import listing, runs, scraped
from webcrawl.store.database import Store
from webcrawl.web import urls
from webcrawl.words import counted

_LATEST_OWN_WRITE = 60.0  # seconds after the last page of a crawl that was killed
_PATIENCE = 2.0  # seconds
logger = logging.getLogger(__name__)

_EVERYTHING = ItemFilter(None)


class FeedExtension(FeedExporter):
    """Items are written as they come. `scrape` promises an order, so at the end it writes its files again in that
    order, and a pipe gets each page's items when the pages before it have ended.
    """

    def __init__(self, crawler: Crawler) -> None:
        self._plan, self._control = plan_of(crawler), control_of(crawler)
        self._is_strict = crawler.settings.getbool(COMMAND_SETTING)
        self._sizes_before: dict[Path, int] = {}
        self._counts: Counter[str] = Counter()
        self._spared: list[Path] = []
        self._deferred: list[FeedSlot] = []
        self._piped: list[FeedSlot] = []
        self._piping: asyncio.Future[None] | None = None
        self._columns = list(self._plan.columns)
        self._closing: asyncio.Future[None] | None = None
        try:
            super().__init__(crawler)
        except NotConfigured:
            if self._is_strict and self.feeds:  # Scrapy has logged why, and would crawl with no feed at all
                raise OptionError("the items cannot go where FEEDS, -O or -o says") from None
            raise
        if self._is_strict and crawler.spider:
            for slot in self._first_slots(crawler.spider):
                feeds.check_feed(*slot, self.exporters)

    def _exporter_supported(self, format_: str) -> bool:
        return self._is_strict or super()._exporter_supported(format_)  # check_feed says it better

    def _first_slots(self, spider: Spider) -> Iterator[tuple[str, dict[str, Any]]]:
        for template, options in self.feeds.items():
            try:
                yield apply_uri_params(template, self._get_uri_params(spider, options["uri_params"])), options
            except KeyError as error:
                raise OptionError(f"{template}: the spider has no attribute {error}") from None

    def open_spider(self, spider: Spider) -> None:
        self._spider, self._run = spider, run_of(self.crawler)
        self._named_pipes = {uri for uri in self.feeds if _is_pipe(uri) and uri != feeds.STANDARD_OUTPUT}
        super().open_spider(spider)
        if self._run and self._plan.items is listing.ItemSource.ITEMS:
            ordered = [slot for slot in self.slots if self._is_ordered(slot)]
            self._deferred = [slot for slot in ordered if self._needs_every_item_first(slot.uri, slot.feed_options)]
            self._piped = [slot for slot in ordered if slot not in self._deferred and not _file_of(slot)]
            self.slots = [slot for slot in self.slots if slot not in (*self._deferred, *self._piped)]
            if self._piped:
                self._piping = asyncio.ensure_future(self._keep_piping(self._run.store))
            if self._run.is_resumed and self.slots:
                self._replay(listing.page_items(self._run.store))

    def _is_of_kind(self, feed_options: dict[str, Any], kind: type) -> bool:
        exporter = self.exporters[feed_options["format"]]
        return isinstance(exporter, type) and issubclass(exporter, kind)

    def _needs_every_item_first(self, uri: str, options: dict[str, Any]) -> bool:
        """The header of a CSV cannot be mended once it is in a pipe."""
        has_columns = self._plan.has_all_columns or options["fields"]
        has_open_header = self._is_of_kind(options, SpreadsheetExporter) and not has_columns
        return self._is_of_kind(options, TableExporter) or (has_open_header and not _is_file(uri))

    def has_ready_pipe(self) -> bool:
        """Whether a pipe waits for items, and no feed but a file needs to know them all first."""
        others = {uri: options for uri, options in self.feeds.items() if not _is_file(uri)}
        return any(map(_is_pipe, others)) and not any(starmap(self._needs_every_item_first, others.items()))

    async def _keep_piping(self, store: Store) -> None:
        """The start pages keep their order. A slow page further in holds up the others only for a moment."""
        awaited, since = None, 0.0
        while self._control.can_write:
            began = time.monotonic()
            with self._control.writing(store.folder):
                if (turn := scraped.first_pending_turn(store)) != awaited:
                    awaited, since = turn, began
                is_overdue = turn and turn.depth > 0 and began - since > _PATIENCE
                self._pipe(scraped.take_items(store, before=None if is_overdue else turn))
            await asyncio.sleep(min(_PATIENCE, max(0.1, 10 * (time.monotonic() - began))))

    def _pipe(self, items: Iterable[StoredItem]) -> None:
        others, self.slots = self.slots, self._piped
        try:
            self._replay(items)
        finally:
            self._piped, self.slots = self.slots, others

    def _is_ordered(self, slot: FeedSlot) -> bool:
        is_local = slot.uri == feeds.STANDARD_OUTPUT or feeds.local_path(slot.uri)
        has_order = self._run and not self._plan.seeds_itself and self._plan.items is listing.ItemSource.ITEMS
        return bool(has_order and is_local and not slot.feed_options["batch_item_count"])

    def _start_new_batch(
        self, batch_id: int, uri: str, feed_options: dict[str, Any], spider: Spider, uri_template: str
    ) -> FeedSlot:
        path = feeds.local_path(uri)
        if path and not feed_options.get("overwrite") and not feeds.is_stream(path):
            self._take_back(path)
        if self._is_of_kind(feed_options, TableExporter):
            feed_options = feeds.table_options(feed_options, self._columns, self._plan.date_columns)
        elif self._is_of_kind(feed_options, SpreadsheetExporter):
            feed_options = {feeds.FOR_SPREADSHEETS: not self._plan.seeds_itself, **feed_options}
            feed_options = feeds.csv_options(path, feed_options, self._columns)
        return super()._start_new_batch(batch_id, uri, feed_options, spider, uri_template)

    def _take_back(self, path: Path) -> None:
        """A resumed run adds all its items to a file again, so what it added before is cut off."""
        if not self._run:
            return
        store, size = self._run.store, path.stat().st_size if path.exists() else 0
        run, before, after = store.meta(f"added to {path}") or (0, 0, 0)
        if path in self._sizes_before:
            before = self._sizes_before[path]
        elif run != self._run.run.id or size <= before:
            before = size
        elif after != size and (after or path.stat().st_mtime > runs.last_activity(store) + _LATEST_OWN_WRITE):
            self._control.notes.append(f"{path} has changed since this crawl was cut short, so it may hold items twice")
            before = size
        if before < size:
            os.truncate(path, before)
        self._sizes_before[path] = before
        store.set_meta(f"added to {path}", (self._run.run.id, before, None))
        store.commit()

    def item_scraped(self, item: Any, spider: Spider) -> None:
        self._export(item, item)

    def _replay(self, items: Iterable[StoredItem]) -> None:
        blank = dict.fromkeys(self._columns if self._plan.is_table and not self._plan.method else ())
        for stored in items:
            self._export(blank | fields_of(stored), rebuilt(stored) if stored.class_name else None)

    def _export(self, item: Any, original: Any) -> None:
        """Slot by slot, so that one which fails costs the others nothing. Filters see the `original`."""
        slots, following = self.slots, []
        for slot in slots:
            self.slots = [slot]
            with self._writing(slot):
                if self.filters[slot.uri_template].accepts(item if original is None else original):
                    slot.filter = _EVERYTHING
                    self._export_to_slot(item, slot)
            following += self.slots
        self.slots = following

    def _export_to_slot(self, item: Any, slot: FeedSlot) -> None:
        try:
            super().item_scraped(item, self._spider)
        except (TypeError, UnicodeError):  # a value that the format cannot hold goes as text
            plain = stored_item(item)
            super().item_scraped(fields_of(plain), self._spider)
        self._counts[slot.uri_template] += 1
        if slot.uri_template in self._named_pipes and slot.file and not slot.file.closed:
            slot.file.flush()

    @contextmanager
    def _writing(self, slot: FeedSlot) -> Iterator[None]:
        try:
            with feeds.standard_output() if slot.uri == feeds.STANDARD_OUTPUT else nullcontext():
                yield
        except (OSError, WebcrawlError) as error:
            self._control.stop(feeds.unwritable(slot.uri, error) if isinstance(error, OSError) else error)
            self.slots = [each for each in self.slots if each is not slot]
        except Exception as error:
            logger.exception("An item could not be exported to %s", urls.without_credentials(slot.uri))
            lost = f"an item is missing from {urls.without_credentials(slot.uri)}: {type(error).__name__}: {error}"
            self._control.fail(WebcrawlError(lost))

    def expect_columns(self, columns: list[str]) -> None:
        """For items that are worked out at the end, when all their columns are known."""
        self._columns = columns
        self.slots = [slot if slot.file else self._afresh(slot) for slot in self.slots]

    def _afresh(self, slot: FeedSlot) -> FeedSlot:
        return self._start_new_batch(1, slot.uri, self.feeds[slot.uri_template], self._spider, slot.uri_template)

    def spare_existing_files(self) -> None:
        """A crawl that has failed, and has nothing to put in a file, leaves it as it was."""
        for slots in (self.slots, self._deferred):
            for slot in [slot for slot in slots if not slot.file and slot.batch_id == 1]:
                if (path := _file_of(slot)) and feeds.has_content(path):
                    self._spared.append(path)
                    slots.remove(slot)

    async def close_spider(self, spider: Spider) -> None:
        self._closing = self._closing or asyncio.ensure_future(self._close())
        await self._closing

    async def _close(self) -> None:
        if not hasattr(self, "_spider"):
            return
        ordered = [slot for slot in self.slots if self._is_ordered(slot) and slot.file] + self._deferred
        if self._piping and self._run:
            self._piping.cancel()
            if self._control.can_write:
                self._pipe(chain(listing.start_items(self._run.store), scraped.take_items(self._run.store, None)))
        if ordered and self._run and self._control.can_write:
            self._write_in_order(ordered, self._run.store)
        self.slots += self._piped
        await super().close_spider(self._spider)
        if self._run and self._control.can_write:
            for path, before in self._sizes_before.items():
                size = path.stat().st_size if path.exists() else 0
                self._run.store.set_meta(f"added to {path}", (self._run.run.id, before, size))

    def _write_in_order(self, ordered: list[FeedSlot], store: Store) -> None:
        others, self._columns = [slot for slot in self.slots if slot not in ordered], listing.columns(store)
        for slot in ordered:
            with self._writing(slot):
                if slot.file:
                    slot.finish_exporting()
                    self._get_file(slot).close()
            self._counts[slot.uri_template] = 0
        self.slots = [self._afresh(slot) for slot in ordered]
        self._replay(listing.spider_items(store))
        self.slots += others

    async def _close_slot(self, slot: FeedSlot, spider: Spider) -> None:
        failures = f"feedexport/failed_count/{type(slot.storage).__name__}"
        before = self.crawler.stats.get_value(failures)
        with self._writing(slot):
            if slot.file and not isinstance(slot.file, PostProcessingManager):
                slot.file.flush()  # a full disk shows here, and not as a traceback in Scrapy's log
            await super()._close_slot(slot, spider)
            if isinstance(slot.exporter, SpreadsheetExporter) and slot.exporter.is_widened and (path := _file_of(slot)):
                feeds.widen_csv(path, slot.exporter.columns, slot.feed_options)
        if isinstance(slot.exporter, TableExporter):
            self._control.notes += (f"{urls.without_credentials(slot.uri)}: {note}" for note in slot.exporter.notes)
        if self.crawler.stats.get_value(failures) != before:
            self._control.fail(WebcrawlError(f"the items could not be stored in {urls.without_credentials(slot.uri)}"))

    def results(self) -> Iterator[str]:
        """For the summary."""
        yield from (f"{path} is left as it was" for path in self._spared)
        for slot in self.slots:
            if slot.uri != feeds.STANDARD_OUTPUT and not slot.feed_options.get("temporary"):
                where = slot.uri_template if slot.feed_options["batch_item_count"] else slot.uri
                content = slot.feed_options.get("content") or counted(self._counts[slot.uri_template], "item")
                yield f"{content} in {urls.without_credentials(where)}"


def _is_pipe(uri: str) -> bool:
    path = feeds.local_path(uri)
    return feeds.is_stream(path) if path else uri == feeds.STANDARD_OUTPUT


def _is_file(uri: str) -> bool:
    return bool(feeds.local_path(uri)) and not _is_pipe(uri)


def _file_of(slot: FeedSlot) -> Path | None:
    return feeds.local_path(slot.uri) if _is_file(slot.uri) else None
