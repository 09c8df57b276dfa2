"""What a program or a site's spider may rely on."""

from webcrawl.items import LinkItem
from webcrawl.launch.scripting import CrawlResult, crawl
from webcrawl.reading.paging.next_step import next_page
from webcrawl.scrape.extractors import Between, Css, Regex, XPath
from webcrawl.search.forms.candidates import search_forms
from webcrawl.spiders.check import CheckSpider
from webcrawl.spiders.follow import FollowSpider
from webcrawl.spiders.mirror import MirrorSpider
from webcrawl.spiders.scrape import ScrapeSpider
from webcrawl.spiders.search import SearchSpider

__all__ = [
    "Between",
    "CheckSpider",
    "CrawlResult",
    "Css",
    "FollowSpider",
    "LinkItem",
    "MirrorSpider",
    "Regex",
    "ScrapeSpider",
    "SearchSpider",
    "XPath",
    "crawl",
    "next_page",
    "search_forms",
]
