"""What the commands that look at one page share."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from scrapy import Spider
from scrapy.crawler import AsyncCrawlerProcess

from webcrawl.commands.running import run_spider
from webcrawl.errors import Exit, OptionError
from webcrawl.extensions.progress import QUIET_SETTING
from webcrawl.fetching.meta import Keep
from webcrawl.fetching.open_run import TEMPORARY_SETTING
from webcrawl.fetching.plan import Plan
from webcrawl.project import own_settings
from webcrawl.spiders.base import BaseSpider

FETCHING_OPTIONS = (
    "start", "robots", "user_agent", "contact", "timeout", "max_size", "cookies", "login", "username", "insecure",
    "private", "render", "wait_for", "assets", "delay", "delay_factor", "header", "proxy", "ca_file",
)  # fmt: skip


class OnePageSpider(BaseSpider):
    def make_plan(self) -> Plan:
        plan = super().make_plan()
        if len(plan.starts.urls) != 1:
            raise OptionError(f"{self.name} takes one URL{' or file' * self.reads_local_files}")
        return replace(plan, keep=Keep.TEXT)


def run_and_forget(spider: type[Spider], arguments: Mapping[str, Any]) -> Exit:
    """It says nothing of the crawl, and leaves no folder."""
    settings = own_settings()
    settings.setdict({QUIET_SETTING: True, TEMPORARY_SETTING: True, "SPIDER_MODULES": []})
    return run_spider(AsyncCrawlerProcess(settings), spider, arguments)
