"""Where a request waits for its host's turn."""

import asyncio
import time
from collections import OrderedDict, defaultdict, deque
from collections.abc import Mapping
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
    waiting: deque[asyncio.Future[Turn]] = field(default_factory=deque)
    timer: asyncio.TimerHandle | None = None


class LocalLimiter:
    """Turns are granted by whatever makes room for them, so that several requests can go in one turn of the loop."""

    def __init__(self, settings: PaceSettings, for_hosts: Mapping[str, PaceSettings] | None = None) -> None:
        self._settings, self._for_hosts = settings, for_hosts or {}
        self._hosts: defaultdict[str, _Host] = defaultdict(_Host)
        self._in_flight = 0
        self._lacking_connections: OrderedDict[str, None] = OrderedDict()

    async def enter(self, host: str) -> Turn:
        turn: asyncio.Future[Turn] = asyncio.get_running_loop().create_future()
        self._hosts[host].waiting.append(turn)
        self._grant(host)
        try:
            return await turn
        except asyncio.CancelledError:
            if not turn.cancelled() and not turn.exception():  # granted in the same moment
                self._release(turn.result())
            raise

    def _grant(self, host: str) -> None:
        state, settings = self._hosts[host], self._for_hosts.get(host, self._settings)
        if state.timer:
            state.timer.cancel()
        while state.waiting:
            if state.waiting[0].cancelled():
                state.waiting.popleft()
            elif state.pace.given_up:
                state.waiting.popleft().set_exception(FetchError(state.pace.given_up))
            elif state.connecting or state.in_flight >= settings.concurrency:
                return
            elif wait := state.pace.wait(settings, now := time.monotonic()):
                state.timer = asyncio.get_running_loop().call_later(wait, self._grant, host)
                return
            elif self._in_flight >= MOST_CONNECTIONS:
                self._lacking_connections[host] = None
                return
            else:
                self._in_flight += 1
                state.in_flight += 1
                state.pace.last_start, turn = now, Turn(host, now)
                state.connecting = turn if state.pace.gap(settings) else None
                state.waiting.popleft().set_result(turn)

    def mark_sent(self, turn: Turn) -> None:
        state = self._hosts[turn.host]
        state.pace.last_start = time.monotonic()
        if state.connecting is turn:
            state.connecting = None
            self._grant(turn.host)

    async def leave(self, turn: Turn, answer: HostAnswer) -> None:
        self._hosts[turn.host].pace.learn(answer, turn.started, time.monotonic())
        self._release(turn)

    def _release(self, turn: Turn) -> None:
        state = self._hosts[turn.host]
        self._in_flight -= 1
        state.in_flight -= 1
        state.connecting = None if state.connecting is turn else state.connecting
        while self._lacking_connections and self._in_flight < MOST_CONNECTIONS:
            self._grant(self._lacking_connections.popitem(last=False)[0])
        self._grant(turn.host)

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
