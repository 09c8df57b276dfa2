"""Run one spider to its end, and find out how it really went."""

import gc
import inspect
import logging
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from scrapy import Spider
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.settings import Settings
from scrapy.spiderloader import get_spider_loader
from scrapy.utils.project import get_project_settings, inside_project

from webcrawl.commands import SPIDERS
from webcrawl.errors import Exit, OptionError, suggestion
from webcrawl.fetching.crawl import crawl_of
from webcrawl.fetching.plan import ARGUMENTS_SETTING, GIVEN_SETTING
from webcrawl.options import Options
from webcrawl.spiders.base import BaseSpider

OPEN_FILES = 8192


class UnknownSpiderError(OptionError):
    def __init__(self, name: str, known: list[str]) -> None:
        super().__init__(f"there is no spider named {name}{suggestion(name, known)}")
        self.known = known


def own_settings() -> Settings:
    settings = Settings()
    settings.setmodule("webcrawl.settings", "project")
    return settings


def project_settings() -> Settings:
    """Those of the webcrawl project that the current folder is in, if it is in one."""
    settings = get_project_settings() if inside_project() else own_settings()
    return settings if settings["SCHEDULER"] == own_settings()["SCHEDULER"] else own_settings()


def load_only(name: str, settings: Settings) -> None:
    """Scrapy imports every spider to find one. A built-in one is in the module of its name, and start-up is dear."""
    if settings.getlist("SPIDER_MODULES") == ["webcrawl.spiders"] and name in SPIDERS:
        settings.set("SPIDER_MODULES", [f"webcrawl.spiders.{name}"], "cmdline")


def spider_named(name: str, settings: Settings) -> type[Spider]:
    loader = get_spider_loader(settings)
    if name not in loader.list():
        raise UnknownSpiderError(name, loader.list())
    return loader.load(name)


def run_spider(process: AsyncCrawlerProcess, spider: type[Spider], arguments: Mapping[str, Any]) -> Exit:
    """Raises WebcrawlError if the crawl could not be done."""
    if not issubclass(spider, BaseSpider):
        arguments = _own_arguments(spider, arguments, process.settings)
    allow_many_connections()
    crawler = process.create_crawler(spider)
    logging.getLogger("scrapy.core").setLevel(crawler.settings["LOG_LEVEL"])  # or it makes a record for each request
    crawling = process.crawl(crawler, **arguments)
    gc.freeze()  # what start-up made lives to the end, so the collector need not look at it again
    gc.set_threshold(10_000)
    gc.enable()
    process.start()
    gc.freeze()  # nor need it tidy up a process that is about to end
    if not crawling.done():
        return Exit.INCOMPLETE  # a second Ctrl-C
    crawling.result()
    crawl = crawl_of(crawler)
    if crawl.error:
        raise crawl.error
    return crawl.status


def _own_arguments(spider: type[Spider], arguments: Mapping[str, Any], settings: Settings) -> dict[str, Any]:
    """Take webcrawl's options out of an ordinary spider's arguments, except those that it asks for by name."""
    options = {row.name for row in Options.table()} - inspect.signature(spider.__init__).parameters.keys()
    own = {name: value for name, value in arguments.items() if name not in options}
    settings.set(GIVEN_SETTING, {name: value for name, value in arguments.items() if name in options}, "cmdline")
    settings.set(ARGUMENTS_SETTING, {name: value for name, value in own.items() if name[:1] != "_"}, "cmdline")
    return own


def allow_many_connections() -> None:
    with suppress(ImportError, ValueError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < OPEN_FILES:
            resource.setrlimit(resource.RLIMIT_NOFILE, (OPEN_FILES if hard < 0 else min(OPEN_FILES, hard), hard))
