"""Reach Redis, without ever showing its password."""

import asyncio
import os
from collections.abc import Callable
from typing import Any, TypeVar

from webcrawl.errors import OptionError, WebcrawlError
from webcrawl.web import urls

try:
    from redis import AuthenticationError, Redis, RedisError
    from redis.backoff import NoBackoff
    from redis.retry import Retry
except ImportError:
    raise WebcrawlError("sharing a crawl needs the extra redis: install webcrawl[redis]") from None

__all__ = ["NOW", "RedisError", "connect", "persistently"]

NOW = "local time = redis.call('TIME'); local now = time[1] + time[2] / 1e6\n"
"""The start of a Lua script. Every machine goes by the clock of Redis, so theirs need not agree."""

T = TypeVar("T")


def connect(url: str) -> Any:
    try:
        password = os.environ.get("WEBCRAWL_REDIS_PASSWORD")  # one in the URL comes first
        server = Redis.from_url(
            url, password=password, socket_connect_timeout=3, socket_timeout=10, retry=Retry(NoBackoff(), 1)
        )
    except (ValueError, TypeError):
        raise OptionError("redis: expected a URL such as redis://HOST:6379/0") from None
    try:
        server.ping()
    except (RedisError, TypeError) as error:
        why = str(error)
        if isinstance(error, AuthenticationError):
            why = "the password is missing or wrong; put it in the URL or in WEBCRAWL_REDIS_PASSWORD"
        raise WebcrawlError(f"cannot use Redis at {urls.redis_address(url)}: {why}") from None
    return server


async def persistently(call: Callable[[], T]) -> T:
    """Wait out a restart of Redis."""
    while True:
        try:
            return call()
        except RedisError:
            await asyncio.sleep(0.5)
