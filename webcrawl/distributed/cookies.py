"""The cookies that sites set during a shared crawl, passed from the worker that got them to all the others."""

import ast
import json
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import astuple
from typing import Any

from webcrawl.distributed.connection import NOW
from webcrawl.distributed.registry import KEY_LIFE
from webcrawl.fetching.jar import Jar, PlainCookie

MOST_COOKIES = 100_000  # in Redis; those that have gone unchanged the longest make room

# Changes are numbered by the clock, so that the numbers still rise when Redis has lost its data.
_EXCHANGE = f"""local order, values = unpack(KEYS)
{NOW}
local was_there = redis.call('EXISTS', order)
local number = math.max(time[1] * 1e6 + time[2], tonumber(redis.call('ZRANGE', order, -1, -1, 'WITHSCORES')[2] or 0))
for n = 2, #ARGV, 2 do
    number = number + 1
    redis.call('ZADD', order, string.format('%.0f', number), ARGV[n])
    redis.call('HSET', values, ARGV[n], ARGV[n + 1])
    if redis.call('ZCARD', order) > {MOST_COOKIES} then redis.call('HDEL', values, redis.call('ZPOPMIN', order)[1]) end
end
redis.call('EXPIRE', order, {KEY_LIFE}); redis.call('EXPIRE', values, {KEY_LIFE})
local changed, news = redis.call('ZRANGEBYSCORE', order, '(' .. ARGV[1], '+inf', 'WITHSCORES'), {{}}
for n = 1, #changed, 2 do table.insert(news, redis.call('HGET', values, changed[n])) end
return {{was_there, changed[#changed] or ARGV[1], news}}"""


class SharedJar(Jar):
    def __init__(self) -> None:
        super().__init__()
        self.unsent: list[PlainCookie] = []

    def update(self, cookies: Iterable[PlainCookie]) -> None:
        self.unsent += (cookies := list(cookies))
        self.adopt(cookies)

    def adopt(self, cookies: Iterable[PlainCookie]) -> None:
        """Those that every worker is given."""
        super().update(cookies)


class CookieExchange:
    """Redis keeps the last change to each cookie, and all workers take the changes in its order, so they agree."""

    def __init__(self, server: Any, key: str) -> None:
        self.jars: defaultdict[object, SharedJar] = defaultdict(SharedJar)
        self._script, self._keys = server.register_script(_EXCHANGE), [key + "cookie-order", key + "cookies"]
        self._last_read = b"0"

    def send(self) -> None:
        if any(jar.unsent for jar in self.jars.values()):
            self.exchange()

    def exchange(self) -> None:
        """Raises RedisError, and then what is unsent stays so."""
        changes = [part for name, jar in self.jars.items() for each in jar.unsent for part in _entry(name, each)]
        has_read = self._last_read != b"0"
        was_there, self._last_read, news = self._script(self._keys, [self._last_read, *changes])
        for name, *fields in map(json.loads, news):
            with suppress(ValueError, SyntaxError):  # a jar named by an object, which no request can bring here
                self.jars[ast.literal_eval(name)].adopt([PlainCookie(*fields)])
        is_lost = has_read and not was_there
        for jar in self.jars.values():
            jar.unsent = list(jar) if is_lost else []
        if is_lost:
            self._last_read = b"0"
            self.send()


def _entry(jar_name: object, cookie: PlainCookie) -> tuple[str, str]:
    which = [repr(jar_name), cookie.domain.removeprefix("."), cookie.path, cookie.name]
    return json.dumps(which), json.dumps([repr(jar_name), *astuple(cookie)])
