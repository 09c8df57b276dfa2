"""Write each page to the store, with its items."""

from typing import Any, Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from twisted.python.failure import Failure

from webcrawl.errors import WebcrawlError
from webcrawl.exports.stored_items import stored_item
from webcrawl.fetching.control import control_of
from webcrawl.fetching.failures import described
from webcrawl.fetching.open_run import run_of
from webcrawl.fetching.plan import plan_of
from webcrawl.fetching.signals import visit_ended
from webcrawl.fetching.visits import visits_of
from webcrawl.items import StoredItem, Visit
from webcrawl.store import listing
from webcrawl.web.reasons import Cause


class PagesPipeline:
    """The last pipeline, so that the store has each item as a project's own pipelines have left it."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler, self._visits, self._control = crawler, visits_of(crawler), control_of(crawler)
        self._keeps_items = plan_of(crawler).items is listing.ItemSource.ITEMS
        self._processed: dict[int, StoredItem] = {}  # by the id of the item, until a signal names its page
        if self._keeps_items:
            crawler.signals.connect(self._add_to_page, signals.item_scraped)
        crawler.signals.connect(self._note_lost_item, signals.item_error)
        crawler.signals.connect(self._write_page, visit_ended)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def open_spider(self) -> None:
        self._run = run_of(self._crawler)
        if self._run:
            listing.forget_start_items(self._run.store)  # start() is run again, also in a resumed crawl

    def process_item(self, item: Any) -> Any:
        if self._keeps_items:
            self._processed[id(item)] = stored_item(item)
        return item

    def _add_to_page(self, item: Any, response: Response | Failure | None, is_stored: bool = False) -> None:
        if is_stored:
            return
        stored = self._processed.pop(id(item), None) or stored_item(item)
        if visit := self._visits.of(getattr(response, "request", None)):
            visit.items.append(stored)
        elif self._run and self._control.can_write:
            with self._control.writing(self._run.store.folder):
                listing.add_start_item(self._run.store, stored)

    def _note_lost_item(self, response: Response | Failure | None, failure: Failure) -> None:
        assert failure.value
        reason = described(failure.value, Cause.SPIDER_FAILED, "a pipeline failed")
        if visit := self._visits.of(getattr(response, "request", None)):
            visit.fail(reason)
        else:
            self._control.fail(WebcrawlError(f"an item was lost: {reason}"))

    def _write_page(self, visit: Visit) -> None:
        assert self._run
        self._run.recorder.keep_page(visit)
