"""Write each page to the store, with its links and items."""

import json
from typing import Any

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exporters import PythonItemExporter
from scrapy.http import Response
from scrapy.utils.serialize import ScrapyJSONEncoder
from twisted.python.failure import Failure

from webcrawl.fetching.crawl import Component, DiskError
from webcrawl.fetching.failures import described
from webcrawl.fetching.meta import VISIT
from webcrawl.fetching.signals import visit_ended
from webcrawl.items import HELD, Visit
from webcrawl.web.reasons import Cause


class _Encoder(ScrapyJSONEncoder):
    def default(self, o: Any) -> Any:
        try:
            return super().default(o)
        except TypeError:
            return str(o)


class PagesPipeline(Component):
    """Takes items as they leave a project's own pipelines, which may have changed or dropped them."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._exporter, self._encoder = PythonItemExporter(), _Encoder()
        self._start_items: list[dict[str, Any]] = []
        crawler.signals.connect(self._keep_item, signals.item_scraped)
        crawler.signals.connect(self._note_lost_item, signals.item_error)
        crawler.signals.connect(self._write, visit_ended)

    def _keep_item(self, item: Any, response: Response | None) -> None:
        items = response.meta[VISIT].items if response and response.meta.get(VISIT) else self._start_items
        items.append(json.loads(self._encoder.encode(self._exporter.export_item(item))))

    def _note_lost_item(self, response: Response | None, failure: Failure) -> None:
        if response and failure.value and (visit := response.meta.get(VISIT)):
            visit.fail(described(failure.value, Cause.SPIDER_FAILED, "a pipeline failed"))

    def _write(self, visit: Visit) -> None:
        if isinstance(self.crawl.error, DiskError):
            return
        with self.crawl.writing():
            self.crawl.record(visit)
        for link in visit.links if self.crawl.held_requests and self.crawl.books else ():
            if link.request == HELD and self.crawl.books and not self.crawl.books.frontier.is_pending(link):
                self.crawl.held_requests.pop((link.url, link.variant), None)

    def close_spider(self) -> None:
        if self.crawl.books and not self.crawl.error:
            with self.crawl.writing():
                self.crawl.books.store.set_meta("start_items", self._start_items)
