"""Run one spider to its end, and find out how it really went."""

import asyncio
import gc
import logging
import os
import signal
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from scrapy import Spider
from scrapy.crawler import AsyncCrawlerProcess, Crawler
from scrapy.settings import Settings

from webcrawl.commands import SPIDERS
from webcrawl.errors import Exit
from webcrawl.fetching.control import control_of
from webcrawl.fetching.plan import COMMAND_SETTING
from webcrawl.project import arguments_for

OPEN_FILES = 8192


def load_only(name: str, settings: Settings) -> None:
    """Scrapy imports every spider to find one. A built-in one is in the module of its name, and start-up is dear."""
    if settings.getlist("SPIDER_MODULES") == ["webcrawl.spiders"] and name in SPIDERS:
        settings.set("SPIDER_MODULES", [f"webcrawl.spiders.{name}"], "cmdline")


def run_spider(process: AsyncCrawlerProcess, spider: type[Spider], arguments: Mapping[str, Any]) -> Exit:
    """Raises WebcrawlError if the crawl could not be done."""
    arguments = arguments_for(spider, arguments, process.settings)
    process.settings.set(COMMAND_SETTING, True, "cmdline")
    _stop_on_hangup()
    allow_many_connections()
    crawler, crawling = begin_crawl(process, spider, arguments)
    logging.getLogger("scrapy.core").setLevel(crawler.settings["LOG_LEVEL"])  # or it makes a record for each request
    gc.freeze()  # what start-up made lives to the end, so the collector need not look at it again
    gc.set_threshold(10_000)
    gc.enable()
    process.start()
    gc.freeze()  # nor need it tidy up a process that is about to end
    if not crawling.done():
        return Exit.INCOMPLETE  # a second Ctrl-C
    control = control_of(crawler)
    control.cleanup.close()
    crawling.result()
    if control.error:
        raise control.error
    return control.status


def begin_crawl(
    process: AsyncCrawlerProcess, spider: type[Spider], arguments: Mapping[str, Any]
) -> tuple[Crawler, asyncio.Task[None]]:
    """The crawler, whose settings are open until the event loop next runs, and the task that ends with its crawl."""
    # Given a Crawler, Scrapy would put the project's tables of components back over the spider's.
    others = set(process.crawlers)
    crawling = process.crawl(spider, **arguments)
    (crawler,) = process.crawlers - others
    return crawler, crawling


def _stop_on_hangup() -> None:
    """A terminal that closes stops the crawl as Ctrl-C does, unless nohup has said otherwise."""
    terminals = [stream for stream in (1, 2) if os.isatty(stream)]

    def stop(*_: object) -> None:
        signal.signal(signal.SIGHUP, signal.SIG_IGN)  # the shell may send it again, which would force an end
        for stream in terminals:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        signal.raise_signal(signal.SIGTERM)

    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is signal.SIG_DFL:
        signal.signal(signal.SIGHUP, stop)


def allow_many_connections() -> None:
    with suppress(ImportError, ValueError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < OPEN_FILES:
            resource.setrlimit(resource.RLIMIT_NOFILE, (OPEN_FILES if hard < 0 else min(OPEN_FILES, hard), hard))
