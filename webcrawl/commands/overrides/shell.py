"""`scrapy shell`, for trying selectors. It fetches as politely as a crawl, and keeps no store."""

from scrapy.commands import shell

from webcrawl.crawl.scrapy_settings import STORE_SETTING


class Command(shell.Command):
    default_settings = {**shell.Command.default_settings, STORE_SETTING: False}
