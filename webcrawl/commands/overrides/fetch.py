"""`scrapy fetch`, for a look at one page. It fetches as politely as a crawl, and keeps no store."""

from scrapy.commands import fetch

from webcrawl.crawl.scrapy_settings import STORE_SETTING


class Command(fetch.Command):
    default_settings = {**fetch.Command.default_settings, STORE_SETTING: False}
