"""Gather all that comes of a response into its visit, which the store then commits whole."""

import logging
from collections.abc import AsyncIterator, Iterable
from typing import Any

from scrapy import Request
from scrapy.exceptions import CloseSpider
from scrapy.http import Response

from webcrawl.errors import PageError
from webcrawl.fetching.crawl import Component
from webcrawl.fetching.failures import described
from webcrawl.fetching.meta import VISIT
from webcrawl.fetching.observing import observe
from webcrawl.fetching.plan import is_built_in
from webcrawl.fetching.requests import Linker
from webcrawl.fetching.signals import visit_ended
from webcrawl.items import Visit
from webcrawl.web.links import Link
from webcrawl.web.reasons import Cause, Reason

logger = logging.getLogger(__name__)


class VisitMiddleware(Component):
    """The outermost spider middleware. The engine sees none of a callback's output: a crash could lose half of it."""

    def process_spider_input(self, response: Response) -> None:
        if (visit := response.meta.get(VISIT)) and response.status:
            observe(visit, response)

    async def process_spider_output(self, response: Response, result: AsyncIterator[Any]) -> AsyncIterator[Any]:
        visit: Visit | None = response.meta.get(VISIT)
        assert self.crawler.spider
        linker = Linker(self.crawler.spider, self.crawl, visit.job if visit else None)
        try:
            async for output in result:
                if not visit:
                    yield output
                elif isinstance(output, Request):
                    visit.links += filter(None, [linker.link(output)])
                elif output is not None:
                    await self.crawler.engine.scraper.start_itemproc_async(output, response=response)
        except Exception as error:
            self.process_spider_exception(response, error)
        else:
            self._end(response)

    def process_spider_exception(self, response: Response, exception: Exception) -> Iterable[Any] | None:
        visit: Visit | None = response.meta.get(VISIT)
        if isinstance(exception, CloseSpider):
            self._end(response)
            self.crawl.close(exception.reason)
        elif visit and not self.crawl.stopping.is_set():
            self._blame(visit, exception)
            self._end(response)
        elif not visit:
            logger.error("The spider failed on %s", response.url, exc_info=exception)
        return ()

    def _blame(self, visit: Visit, error: Exception) -> None:
        if isinstance(error, PageError):
            visit.fail(Reason(Cause.UNREADABLE, str(error)))
            return
        # The author of a spider needs the traceback. The user of ours needs only the reason.
        level = logging.DEBUG if is_built_in(type(self.crawler.spider)) else logging.ERROR
        logger.log(level, "The spider failed on %s", visit.job.url, exc_info=error)
        visit.fail(described(error, Cause.SPIDER_FAILED, "the spider failed"))

    def _end(self, response: Response) -> None:
        # Scrapy may report a generator's error and then also let its output run out, so the visit is taken away.
        if visit := response.meta.pop(VISIT, None):
            visit.links = _distinct(visit.links)
            self.crawler.signals.send_catch_log(visit_ended, visit=visit)


def _distinct(links: list[Link]) -> list[Link]:
    """The first request for a URL is the one that counts, and it takes the place of a plain link to that URL."""
    distinct: dict[tuple[str, ...], Link] = {}
    for link in links:
        known = distinct.setdefault(key := (link.url, link.kind, link.variant), link)
        if link.request and not known.request:
            distinct[key] = link._replace(text=known.text)
    return list(distinct.values())
