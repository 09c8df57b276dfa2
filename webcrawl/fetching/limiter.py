"""Where a request waits for its host's turn."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Protocol

from scrapy.crawler import Crawler

from webcrawl.fetching.failures import FetchError
from webcrawl.fetching.per_crawler import PerCrawler
from webcrawl.fetching.plan import options_of
from webcrawl.web.pacing import HostAnswer, Pace, PaceSettings

MOST_CONNECTIONS = 400


@dataclass(frozen=True, slots=True)
class Turn:
    host: str
    started: float  # on the limiter's own clock
    ticket: str = ""


class HostLimiter(Protocol):
    async def enter(self, host: str) -> Turn:
        """Wait until `host` may be asked. Raises FetchError if it has been given up."""

    def mark_sent(self, turn: Turn) -> None:
        """Count the gap from now: connecting takes time, and the host sees only when requests arrive."""

    async def leave(self, turn: Turn, answer: HostAnswer) -> None: ...

    async def set_crawl_delay(self, host: str, seconds: float) -> None: ...


@dataclass
class _Host:
    pace: Pace = field(default_factory=Pace)
    in_flight: int = 0
    connecting: Turn | None = None  # granted, and not yet on the wire
    queue: asyncio.Lock = field(default_factory=asyncio.Lock)
    changed: asyncio.Event = field(default_factory=asyncio.Event)


class LocalLimiter:
    def __init__(self, settings: PaceSettings, for_hosts: Mapping[str, PaceSettings] | None = None) -> None:
        self._settings, self._for_hosts = settings, for_hosts or {}
        self._hosts: defaultdict[str, _Host] = defaultdict(_Host)
        self._connections = asyncio.Semaphore(MOST_CONNECTIONS)

    async def enter(self, host: str) -> Turn:
        state, settings = self._hosts[host], self._for_hosts.get(host, self._settings)
        async with state.queue:
            await self._until_due(state, settings)
            await self._connections.acquire()  # only now, so that a paused host holds none
            state.in_flight += 1
            state.pace.last_start = time.monotonic()
            turn = Turn(host, state.pace.last_start)
            state.connecting = turn if state.pace.gap(settings) else None
            return turn

    async def _until_due(self, state: _Host, settings: PaceSettings) -> None:
        while not state.pace.given_up:
            is_busy = state.connecting or state.in_flight >= settings.concurrency
            wait = None if is_busy else state.pace.wait(settings, time.monotonic())
            if wait == 0:
                return
            state.changed.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(wait):
                    await state.changed.wait()
        raise FetchError(state.pace.given_up)

    def mark_sent(self, turn: Turn) -> None:
        state = self._hosts[turn.host]
        state.pace.last_start = time.monotonic()
        if state.connecting is turn:
            state.connecting = None
            state.changed.set()

    async def leave(self, turn: Turn, answer: HostAnswer) -> None:
        state = self._hosts[turn.host]
        state.in_flight -= 1
        state.connecting = None if state.connecting is turn else state.connecting
        state.pace.learn(answer, turn.started, time.monotonic())
        state.changed.set()
        self._connections.release()

    async def set_crawl_delay(self, host: str, seconds: float) -> None:
        pace = self._hosts[host].pace
        pace.crawl_delay = max(pace.crawl_delay, seconds)  # a host has a robots.txt for each scheme and port


@PerCrawler
def limiter_of(crawler: Crawler) -> HostLimiter:
    usual = options_of(crawler).pace
    for_hosts = {
        host: PaceSettings(slot.get("delay", usual.delay), usual.factor, slot.get("concurrency", usual.concurrency))
        for host, slot in crawler.settings.getdict("DOWNLOAD_SLOTS").items()
    }
    return LocalLimiter(usual, for_hosts)
