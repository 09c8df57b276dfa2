"""Passing the items that a spider works out from the store to the pipelines and feeds."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import islice
from typing import Any

from pydispatch.dispatcher import getAllReceivers, liveReceivers  # type: ignore[import-untyped]
from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.extensions.corestats import CoreStats

from webcrawl import components
from webcrawl.extensions.logformatter import SummaryLogFormatter
from webcrawl.fetching.control import control_of
from webcrawl.store import listing
from webcrawl.store.database import Store

_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.1, 2.0  # seconds

EarlyResults = Callable[[Store], Iterable[Any]]
"""Gives the results that have become known since its last call. The store's results must come to begin with them."""


class ResultGiver:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler, self._control = crawler, control_of(crawler)
        self._given = 0
        self._is_over = asyncio.Event()
        self._giving: asyncio.Future[None] | None = None

    def start_early(self, store: Store, results: EarlyResults) -> None:
        self._giving = asyncio.ensure_future(self._keep_giving(store, results))

    async def _keep_giving(self, store: Store, results: EarlyResults) -> None:
        while self._control.can_write and not self._is_over.is_set():
            began = time.monotonic()
            with self._control.writing(store.folder):
                await self._give(results(store))
            pause = min(_LONGEST_PAUSE, max(_SHORTEST_PAUSE, 10 * (time.monotonic() - began)))
            with suppress(TimeoutError):
                await asyncio.wait_for(self._is_over.wait(), pause)

    async def stop_early(self) -> None:
        self._is_over.set()
        if self._giving:
            await self._giving

    async def give_rest(self, store: Store) -> None:
        items = islice(listing.items(store), self._given, None)
        if self._has_takers():
            await self._give(items)
        elif count := sum(1 for _ in items):
            self._crawler.stats.inc_value("item_scraped_count", count)

    def _has_takers(self) -> bool:
        """Whether any pipeline, feed, extension or log would do more with an item than count it."""
        crawler = self._crawler
        listeners = liveReceivers(getAllReceivers(crawler, signals.item_scraped))
        return (
            components.has_other_pipelines(crawler.settings)
            or crawler.settings["ITEM_PROCESSOR"] != components.ITEM_PROCESSOR
            or type(crawler.logformatter) is not SummaryLogFormatter
            or [type(getattr(each, "__self__", None)) for each in listeners] != [CoreStats]
            or logging.getLogger("scrapy.core.scraper").isEnabledFor(logging.DEBUG)
        )

    async def _give(self, items: Iterable[Any]) -> None:
        scraper = self._crawler.engine.scraper
        for item in items:
            self._given += 1
            await scraper.start_itemproc_async(item, response=None)
            # If the crawl was stopped meanwhile, Scrapy waits for this item and never looks again by itself.
            if scraper.slot and scraper.slot.closing and not scraper.slot.closing.called:
                scraper._check_if_closing()
