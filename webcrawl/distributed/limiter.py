"""One pace for each host, across all workers."""

import asyncio
import uuid
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from webcrawl.distributed.connection import NOW, RedisError, persistently
from webcrawl.distributed.queue import LEASE
from webcrawl.distributed.registry import KEY_LIFE
from webcrawl.fetching.failures import FetchError
from webcrawl.fetching.limiter import Turn
from webcrawl.web.pacing import GIVEN_UP, MAX_CRAWL_DELAY, HostAnswer, Pace, PaceSettings
from webcrawl.web.reasons import Cause

_BUSY_WAIT = 0.02
_LONGEST_SLEEP = 1.0  # another worker may shorten the wait

_NAMES = f"""local pace, flying = unpack(KEYS)
{NOW}
local function get(name) return tonumber(redis.call('HGET', pace, name) or 0) end
local function raise(name, value) redis.call('HSET', pace, name, tostring(math.max(get(name), tonumber(value)))) end
"""
_SCRIPTS = {
    "enter": f"""
        local ticket, delay, concurrency = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
        local given_up = redis.call('HGET', pace, 'given_up')
        if given_up then return {{'given up', given_up}} end
        redis.call('ZREMRANGEBYSCORE', flying, 0, now)
        local connecting = redis.call('ZSCORE', flying, redis.call('HGET', pace, 'connecting') or '')
        if connecting or redis.call('ZCARD', flying) >= concurrency then return {{'wait', '{_BUSY_WAIT}'}} end
        local gap = math.max(delay, get('gap'), get('crawl_delay'))
        local wait = math.max(get('last_start') + gap, get('paused_until')) - now
        if wait > 0.001 then return {{'wait', tostring(wait)}} end
        redis.call('HSET', pace, 'last_start', tostring(now), 'connecting', gap > 0 and ticket or '')
        redis.call('ZADD', flying, now + {LEASE}, ticket)
        redis.call('EXPIRE', pace, {KEY_LIFE}); redis.call('EXPIRE', flying, {KEY_LIFE})
        return {{gap > 0 and 'paced' or 'free', tostring(now)}}""",
    "sent": "redis.call('HSET', pace, 'last_start', tostring(now), 'connecting', '')",
    "renew": f"redis.call('ZADD', flying, 'XX', now + {LEASE}, ARGV[1])",
    "answered": "redis.call('ZREM', flying, ARGV[1]); redis.call('HSET', pace, 'gap', ARGV[2], 'strikes', 0)",
    "recall": "return {tostring(now), get('strikes'), tostring(get('last_strike'))}",
    "refused": """
        redis.call('ZREM', flying, ARGV[1])
        raise('strikes', ARGV[2]); raise('last_strike', ARGV[3]); raise('paused_until', ARGV[4])
        if ARGV[5] ~= '' then redis.call('HSET', pace, 'given_up', ARGV[5]) end""",
    "crawl_delay": f"raise('crawl_delay', ARGV[1]); redis.call('EXPIRE', pace, {KEY_LIFE})",
}


class RedisLimiter:
    """Turns are leased like jobs, so those of a dead worker come free. What an answer means is for `Pace` to say."""

    def __init__(self, server: Any, key: str, settings: Callable[[], PaceSettings]) -> None:
        """`settings` is called later, as a limiter is made before its crawl's options are read."""
        self._key, self._settings = key, settings
        self._scripts = {name: server.register_script(_NAMES + script) for name, script in _SCRIPTS.items()}
        self._queues: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._turns: dict[Turn, bool] = {}  # and whether each is paced
        self.waiting = 0

    def _run(self, script: str, host: str, *arguments: object) -> Any:
        return self._scripts[script]([f"{self._key}pace:{host}", f"{self._key}flying:{host}"], arguments)

    async def enter(self, host: str) -> Turn:
        self.waiting += 1
        try:
            async with self._queues[host]:
                return await self._enter(host, uuid.uuid4().hex)
        finally:
            self.waiting -= 1

    async def _enter(self, host: str, ticket: str) -> Turn:
        settings = self._settings()
        while True:
            verdict, detail = await persistently(
                lambda: self._run("enter", host, ticket, settings.delay, settings.concurrency)
            )
            if verdict == b"given up":
                raise FetchError(GIVEN_UP[Cause(detail.decode())])
            if verdict != b"wait":
                self._turns[turn := Turn(host, float(detail), ticket)] = verdict == b"paced"
                return turn
            await asyncio.sleep(min(float(detail), _LONGEST_SLEEP))

    def mark_sent(self, turn: Turn) -> None:
        if self._turns.get(turn):
            with suppress(RedisError):
                self._run("sent", turn.host)

    async def leave(self, turn: Turn, answer: HostAnswer) -> None:
        del self._turns[turn]
        await persistently(lambda: self._learn(turn, answer))

    def _learn(self, turn: Turn, answer: HostAnswer) -> None:
        if not (answer.refused or answer.unreachable):
            self._run("answered", turn.host, turn.ticket, Pace(last_duration=answer.seconds).gap(self._settings()))
            return
        now, strikes, last_strike = map(float, self._run("recall", turn.host))
        pace = Pace(strikes=int(strikes), last_strike=last_strike, paused_until=0)
        pace.learn(answer, turn.started, now)
        given_up = pace.given_up.cause.value if pace.given_up else ""
        self._run("refused", turn.host, turn.ticket, pace.strikes, pace.last_strike, pace.paused_until, given_up)

    async def set_crawl_delay(self, host: str, seconds: float) -> None:
        await persistently(lambda: self._run("crawl_delay", host, min(seconds, MAX_CRAWL_DELAY)))

    def renew(self) -> None:
        for turn in self._turns:
            self._run("renew", turn.host, turn.ticket)
