"""Call a built-in spider without the spider middlewares, where those would have nothing to do.

Scrapy's way there and back takes three tasks, a queue and a chain of generators: a tenth of a small page's time.
"""

import inspect
from collections.abc import AsyncIterator
from functools import partial
from typing import Any, Self

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from twisted.python.failure import Failure

from webcrawl.fetching import meta
from webcrawl.fetching.plan import is_built_in

_KNOWN_PACKAGES = ("scrapy.", "webcrawl.")  # their spider middlewares act only on the requests that a spider makes


class DirectCallbacksExtension:
    """A project's own spider, spider middleware or pipeline switches it off."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        crawler.signals.connect(self._install, signals.spider_opened)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _install(self, spider: Spider) -> None:
        scraper = self._crawler.engine.scraper
        if (
            is_built_in(type(spider))
            and not getattr(spider, "makes_requests", True)
            and all(type(each).__module__.startswith(_KNOWN_PACKAGES) for each in scraper.spidermw.middlewares)
            and scraper.concurrent_items == 1  # it is more with a project's pipeline, and items go one by one here
        ):
            self._spider, self._scraper, self._scrape_as_usual = spider, scraper, scraper._scrape
            scraper._scrape = self._scrape  # type: ignore[method-assign]  # no setting replaces the scraper

    async def _scrape(self, result: Response | Failure, request: Request) -> None:
        if not isinstance(result, Response) or not _is_plain_link(result.request or request):
            await self._scrape_as_usual(result, request)
            return
        try:
            items = self._spider._parse(result)
            await self._process(await items if inspect.iscoroutine(items) else items, result)
        except Exception as error:
            (result.request or request).callback = partial(_raise, error)  # so that it is handled as any other is
            await self._scrape_as_usual(result, request)

    async def _process(self, items: Any, response: Response) -> None:
        for item in [each async for each in items] if isinstance(items, AsyncIterator) else items:
            await self._scraper.start_itemproc_async(item, response=response)


def _is_plain_link(request: Request) -> bool:
    job = request.meta.get(meta.JOB)
    return bool(job and not job.request and not request.callback and not request.cb_kwargs)


def _raise(error: Exception, _: Response) -> None:
    raise error
