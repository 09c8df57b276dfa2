"""Stop a run at max_time or max_bytes. What is pending stays so, for the next."""

import asyncio
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from webcrawl.fetching.control import control_of
from webcrawl.fetching.plan import options_of
from webcrawl.fetching.signals import pipelines_closing, visit_ended
from webcrawl.items import Visit


class BudgetExtension:
    def __init__(self, crawler: Crawler) -> None:
        self._options, self._control = options_of(crawler), control_of(crawler)
        if not self._options.max_time and not self._options.max_bytes:
            raise NotConfigured
        self._received = self._stored = 0
        self._has_progressed = False
        self._timer: asyncio.TimerHandle | None = None
        crawler.signals.connect(self._start_clock, signals.engine_started)
        crawler.signals.connect(self._stop_clock, pipelines_closing)
        crawler.signals.connect(self._count_visit, visit_ended)
        if self._options.max_bytes:
            crawler.signals.connect(self._count_piece, signals.bytes_received)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _start_clock(self) -> None:
        if self._options.max_time:
            self._timer = asyncio.get_running_loop().call_later(self._options.max_time, self._stop, "max_time")

    def _stop_clock(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _count_piece(self, data: bytes) -> None:
        self._received += len(data)
        self._check_bytes()

    def _count_visit(self, visit: Visit) -> None:
        """A worker's downloads are seen only here, and so is what compression hides."""
        self._has_progressed = True
        if visit.download and visit.download.body is not None and not visit.download.unchanged:
            self._stored += visit.download.size or 0
            self._check_bytes()

    def _check_bytes(self) -> None:
        if self._options.max_bytes and max(self._received, self._stored) >= self._options.max_bytes:
            asyncio.get_running_loop().call_soon(self._stop, "max_bytes")  # the piece at hand may end its download

    def _stop(self, option: str) -> None:
        if not self._control.is_stopping:
            self._control.limit_met = option
            if not self._has_progressed:
                self._control.notes.append(f"no download ended within {option}; if that happens again, raise it")
            self._control.stop()
