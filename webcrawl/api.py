"""What a program or a site's spider may rely on."""

from webcrawl.reading.paging.next_step import next_page
from webcrawl.scrape.extractors import Between, Css, Regex, XPath
from webcrawl.search.forms.ranking import search_forms
from webcrawl.spiders.check import CheckSpider
from webcrawl.spiders.follow import FollowSpider
from webcrawl.spiders.mirror import MirrorSpider
from webcrawl.spiders.scrape import ScrapeSpider
from webcrawl.spiders.search import SearchSpider

__all__ = [
    "Between",
    "CheckSpider",
    "Css",
    "FollowSpider",
    "MirrorSpider",
    "Regex",
    "ScrapeSpider",
    "SearchSpider",
    "XPath",
    "next_page",
    "search_forms",
]
