"""`scrapy parse`, for trying a callback. It fetches as politely as a crawl, and keeps no store."""

from scrapy.commands import parse

from webcrawl.fetching.open_run import STORE_SETTING


class Command(parse.Command):
    default_settings = {**parse.Command.default_settings, STORE_SETTING: False}
