"""Where a request waits for its host's turn."""

import asyncio
import time
from collections import OrderedDict, defaultdict, deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from webcrawl.fetching.failures import FetchError
from webcrawl.fetching.host_locks import HostLock
from webcrawl.web.pacing import HostAnswer, Pace, PaceSettings

MOST_CONNECTIONS = 400
LONGEST_HOLD = 5.0  # seconds for which a job keeps a host that another job of its batch is waiting for
LOCK_TRIED_EVERY = 0.05  # seconds


@dataclass(frozen=True, slots=True)
class Turn:
    host: str
    started: float  # on the limiter's own clock


@dataclass
class _Host:
    pace: Pace = field(default_factory=Pace)
    in_flight: int = 0
    connecting: Turn | None = None  # granted, and not yet on the wire
    waiting: deque[asyncio.Future[Turn]] = field(default_factory=deque)
    timer: asyncio.TimerHandle | None = None
    lock: HostLock | None = None  # in a batch
    held_since: float = 0.0
    is_handing_over: bool = False  # no more turns are granted until another job has had the host


class HostLimiter:
    """Grants each request a turn at its host, within the host's gap and concurrency and a limit for all hosts."""

    def __init__(
        self, settings: PaceSettings, for_hosts: Mapping[str, PaceSettings] | None = None, locks: Path | None = None
    ) -> None:
        self._settings, self._for_hosts, self._locks = settings, for_hosts or {}, locks
        self._hosts: defaultdict[str, _Host] = defaultdict(_Host)
        self._in_flight = 0
        self._lacking_connections: OrderedDict[str, None] = OrderedDict()

    @property
    def is_busy(self) -> bool:
        """Whether any request is in flight, or waiting for its turn."""
        return bool(self._in_flight) or any(state.waiting for state in self._hosts.values())

    async def enter(self, host: str) -> Turn:
        """Wait until `host` may be asked. Raises FetchError if it has been given up."""
        turn: asyncio.Future[Turn] = asyncio.get_running_loop().create_future()
        self._hosts[host].waiting.append(turn)
        self._grant(host)
        try:
            return await turn
        except asyncio.CancelledError:
            if not turn.cancelled() and not turn.exception():  # granted in the same moment
                self._release(turn.result())
            self._grant(host)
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
            elif self._locks and not self._has_lock(host, state, self._locks):
                state.timer = asyncio.get_running_loop().call_later(LOCK_TRIED_EVERY, self._grant, host)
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
        if state.lock and not state.in_flight:  # the next job must keep the gap too, so it is held until then
            wait = max(state.pace.wait(settings, time.monotonic()), LOCK_TRIED_EVERY)
            state.timer = asyncio.get_running_loop().call_later(wait, state.lock.release)

    def _has_lock(self, host: str, state: _Host, folder: Path) -> bool:
        """Whether this crawl may ask the host now. The host's gap has passed, so the lock can change hands."""
        lock = state.lock = state.lock or HostLock(folder, host)
        now = time.monotonic()
        if not lock.is_held:
            state.held_since, state.is_handing_over = now, False
            return lock.try_acquire()
        if not state.is_handing_over and now - state.held_since > LONGEST_HOLD:
            state.held_since, state.is_handing_over = now, lock.is_wanted()
        if state.is_handing_over and not state.in_flight:
            lock.release()
        return not state.is_handing_over

    def mark_sent(self, turn: Turn) -> None:
        """Count the gap from now: connecting takes time, and the host sees only when requests arrive."""
        state = self._hosts[turn.host]
        state.pace.last_start = time.monotonic()
        if state.connecting is turn:
            state.connecting = None
            self._grant(turn.host)

    def leave(self, turn: Turn, answer: HostAnswer) -> None:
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
