"""`scrapy parse`, for trying a callback. It fetches as politely as a crawl, and keeps no store."""

import warnings
from argparse import Namespace

from scrapy.commands import parse

from webcrawl.fetching.open_run import STORE_SETTING


class Command(parse.Command):
    default_settings = {**parse.Command.default_settings, STORE_SETTING: False}

    def run(self, args: list[str], opts: Namespace) -> None:
        warnings.filterwarnings("ignore", ".* returned a Deferred")  # Scrapy's command does, and blames the spider
        super().run(args, opts)
