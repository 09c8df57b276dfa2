"""Where collectors announce their crawls, and workers find them."""

import json
from dataclasses import asdict, dataclass
from typing import Any

from webcrawl.distributed.connection import NOW
from webcrawl.fetching.jar import PlainCookie

PROTOCOL = 3
LISTING_LIFE = 30  # seconds; a collector that is silent for so long is taken for dead
KEY_LIFE = 3600  # and then what it left is cleared away

_DESCRIPTION = "notice"  # the key that every version reads, to learn whether it can join
_CRAWLS = "webcrawl:crawls"
_POST = (
    NOW
    + """
redis.call('SET', KEYS[2], ARGV[2], 'EX', ARGV[3], 'NX')
redis.call('EXPIRE', KEYS[2], ARGV[3])
redis.call('ZADD', KEYS[1], now + ARGV[3], ARGV[1])
redis.call('ZREMRANGEBYSCORE', KEYS[1], 0, now)"""
)


@dataclass(frozen=True)
class SharedCrawl:
    """All that a worker needs to join a crawl."""

    spider: str
    arguments: dict[str, str]
    cookies: list[PlainCookie]
    credentials: dict[str, tuple[str, str]]
    protocol: int = PROTOCOL


def key_of(crawl_id: str) -> str:
    """What all the keys of one crawl start with."""
    return f"webcrawl:{crawl_id}:"


class CrawlRegistry:
    def __init__(self, server: Any) -> None:
        self._server = server
        self._post = server.register_script(_POST)

    def post(self, crawl_id: str, crawl: SharedCrawl) -> None:
        """List a crawl, or keep it listed."""
        is_up = self._server.exists(key := key_of(crawl_id) + _DESCRIPTION)
        self._post([_CRAWLS, key], [crawl_id, "" if is_up else json.dumps(asdict(crawl)), LISTING_LIFE])

    def crawls(self) -> set[str]:
        return {each.decode() for each in self._server.zrangebyscore(_CRAWLS, self._server.time()[0], "+inf")}

    def read(self, crawl_id: str) -> SharedCrawl | None:
        """Raises ValueError for a crawl that this version cannot follow."""
        text = self._server.get(key_of(crawl_id) + _DESCRIPTION)
        fields = json.loads(text) if text else None
        if fields and fields.get("protocol") != PROTOCOL:
            raise ValueError("its collector is a version of webcrawl that this worker cannot work with")
        return (
            SharedCrawl(**fields | {"cookies": [PlainCookie(**each) for each in fields["cookies"]]}) if fields else None
        )

    def post_moves(self, crawl_id: str, moves: list[tuple[str, str]]) -> None:
        """Tell all workers where start URLs have redirected, as that widens the scope. `moves` only grows."""
        key = key_of(crawl_id) + "moves"
        if moves and (news := moves[self._server.llen(key) :]):
            self._server.pipeline().rpush(key, *map(json.dumps, news)).expire(key, KEY_LIFE).execute()

    def read_moves(self, crawl_id: str, already_read: int) -> list[tuple[str, str]]:
        posted = self._server.lrange(key_of(crawl_id) + "moves", already_read, -1)
        return [(url, landing) for url, landing in map(json.loads, posted)]

    def remove(self, crawl_id: str) -> None:
        self._server.zrem(_CRAWLS, crawl_id)
        for key in self._server.scan_iter(key_of(crawl_id) + "*", count=1000):
            self._server.unlink(key)
