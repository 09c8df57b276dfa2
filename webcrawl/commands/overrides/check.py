"""`scrapy check`, for a spider's contracts. It fetches as politely as a crawl, and keeps no store."""

from scrapy.commands import check

from webcrawl.crawl.scrapy_settings import STORE_SETTING


class Command(check.Command):
    default_settings = {**check.Command.default_settings, STORE_SETTING: False}
