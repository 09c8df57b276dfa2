"""`webcrawl worker`: join every crawl that is shared on a Redis server, now and later."""

import asyncio
import sys
from contextlib import suppress
from functools import partial
from typing import Any

from scrapy.crawler import AsyncCrawlerProcess, Crawler

from webcrawl.commands.parser import Parser
from webcrawl.commands.running import allow_many_connections, begin_crawl
from webcrawl.distributed.connection import RedisError, connect
from webcrawl.distributed.registry import CrawlRegistry, SharedCrawl
from webcrawl.distributed.scheduler import NAME, Assignment
from webcrawl.errors import Exit, WebcrawlError, harmless
from webcrawl.fetching.control import control_of
from webcrawl.project import UnknownSpiderError, project_settings, spider_named
from webcrawl.spiders.base import BaseSpider
from webcrawl.words import counted

_LOOK_EVERY = 0.1


class Worker:
    def __init__(self, process: AsyncCrawlerProcess, server: Any) -> None:
        self._process, self._server, self._registry = process, server, CrawlRegistry(server)
        self._joined: dict[str, Crawler | None] = {}  # None for a crawl that this worker cannot do

    async def watch(self) -> None:
        while True:
            with suppress(RedisError):
                shared = self._registry.crawls()
                for crawl_id in shared - self._joined.keys():
                    self._join(crawl_id)
                for crawl_id in self._joined.keys() - shared:
                    if (crawler := self._joined.pop(crawl_id)) and crawler.crawling:
                        control_of(crawler).stop()
            await asyncio.sleep(_LOOK_EVERY)

    def _join(self, crawl_id: str) -> None:
        try:
            if shared := self._registry.read(crawl_id):
                self._joined[crawl_id] = self._start(crawl_id, shared)
        except (WebcrawlError, ValueError, TypeError, KeyError) as error:
            self._joined[crawl_id] = None
            advice = "; start the worker in a copy of its project" if isinstance(error, UnknownSpiderError) else ""
            _say(f"cannot join a crawl: {error}{advice}")

    def _start(self, crawl_id: str, shared: SharedCrawl) -> Crawler:
        spider = spider_named(shared.spider, self._process.settings)
        if not issubclass(spider, BaseSpider) or _names_local_files(shared):
            raise ValueError(f"{shared.spider} cannot be shared with these options")
        crawler, crawling = begin_crawl(self._process, spider, shared.arguments)
        Assignment(self._server, crawl_id, shared).prepare(crawler)
        crawling.add_done_callback(partial(_report, crawler))
        _say(f"joined {shared.spider} of {shared.arguments['start'].partition(chr(10))[0]}")
        return crawler


def _names_local_files(shared: SharedCrawl) -> bool:
    """No collector sends these: what is read from Redis must not make a worker read its own disk."""
    arguments = shared.arguments
    is_web = all(url.startswith(("http://", "https://")) for url in arguments["start"].splitlines())
    return (
        not is_web
        or bool(arguments.keys() & {"start_file", "cookies", "ca_file"})
        or "\n" not in arguments.get("fields", "\n")
    )


def _report(crawler: Crawler, crawling: asyncio.Future[None]) -> None:
    if error := not crawling.cancelled() and (crawling.exception() or control_of(crawler).error):
        _say(f"cannot work on {crawler.spidercls.name}: {error}")
    else:
        _say(f"left {crawler.spidercls.name} after {counted(crawler.stats.get_value('webcrawl/visits', 0), 'URL')}")


def _say(line: str) -> None:
    print(f"worker {NAME}: {harmless(line)}", file=sys.stderr, flush=True)


def main(words: list[str]) -> Exit:
    parser = Parser(
        prog="webcrawl worker", description="Work on the crawls that are shared on a Redis server, until stopped."
    )
    parser.add_argument("url", metavar="REDIS_URL", help="Such as redis://HOST:6379/0.")
    server = connect(parser.parse_args(words).url)
    allow_many_connections()
    process = AsyncCrawlerProcess(project_settings())
    watching = asyncio.get_event_loop().create_task(Worker(process, server).watch())
    _say("ready")
    process.start(stop_after_crawl=False)
    watching.cancel()
    return Exit.COMPLETE
