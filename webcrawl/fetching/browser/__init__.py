"""Pages in Chromium. It is imported only when a page needs it, as Playwright is slow to load."""

from typing import TYPE_CHECKING

from scrapy import signals
from scrapy.crawler import Crawler

from webcrawl.fetching.per_crawler import PerCrawler

if TYPE_CHECKING:
    from webcrawl.fetching.browser.chromium import Browser


@PerCrawler
def browser_of(crawler: Crawler) -> "Browser":
    from webcrawl.fetching.browser.chromium import Browser

    browser = Browser(crawler)
    crawler.signals.connect(browser.close, signals.engine_stopped)
    return browser
