"""These fail when Scrapy changes a private name that webcrawl uses."""

import asyncio
import inspect
import pkgutil
import re
from importlib import import_module
from types import SimpleNamespace

from scrapy import Spider
from scrapy.core.scraper import Scraper, Slot
from scrapy.crawler import Crawler
from scrapy.statscollectors import MemoryStatsCollector
from twisted.internet.defer import Deferred

import webcrawl
from webcrawl.crawl.scrapy_internals import FeedExporterWithHooks, let_close


def test_scrapy_goes_through_each_hook_of_a_feed(tmp_path):
    calls = []

    class Noting(FeedExporterWithHooks):
        def is_format_known(self, name):
            calls.append(name)
            return super().is_format_known(name)

        def open_slot(self, *arguments):
            calls.append(arguments[1])
            return super().open_slot(*arguments)

        async def close_slot(self, slot, spider):
            calls.append(slot.itemcount)
            await super().close_slot(slot, spider)

    template, file, spider = f"{tmp_path}/%(name)s.jsonl", tmp_path / "shop.jsonl", Spider("shop")
    crawler = Crawler(Spider, {"FEEDS": {template: {"format": "jsonl"}}})
    crawler.stats = MemoryStatsCollector(crawler)

    async def export():
        exporter = Noting(crawler)
        assert exporter.first_uri(template, spider) == str(file)
        exporter.open_spider(spider)
        exporter.item_scraped({"n": 1}, spider)
        await exporter.close_spider(spider)

    asyncio.run(export())
    assert (calls, file.read_text()) == (["jsonl", str(file), 1], '{"n": 1}\n')


def test_a_scraper_that_waits_to_close_is_let_go():
    scraper = object.__new__(Scraper)
    scraper.slot, scraper.crawler = Slot(), SimpleNamespace(spider=Spider("shop"))
    scraper.slot.closing = Deferred()
    let_close(scraper)
    assert scraper.slot.closing.called


def test_no_other_class_overrides_a_private_method_of_scrapys():
    overriding = set()
    for module in pkgutil.walk_packages(webcrawl.__path__, "webcrawl."):
        classes = (
            () if module.name.endswith("__main__") else inspect.getmembers(import_module(module.name), inspect.isclass)
        )
        for own in (each for _, each in classes if each.__module__ == module.name):
            parents = (each for each in own.__mro__ if each.__module__.startswith("scrapy."))
            inherited = {name for each in parents for name, _ in inspect.getmembers(each, inspect.isfunction)}
            overriding |= {module.name for name in inherited & vars(own).keys() if re.match("_[a-z]", name)}
    assert overriding == {"webcrawl.crawl.scrapy_internals"}
