"""`scrapy parse`, for trying a callback. It fetches as politely as a crawl, and keeps no store."""

import warnings
from argparse import Namespace

from scrapy.commands import parse

from webcrawl.crawl.scrapy_settings import STORE_SETTING


class Command(parse.Command):
    default_settings = {**parse.Command.default_settings, STORE_SETTING: False}

    def run(self, args: list[str], opts: Namespace) -> None:
        warnings.filterwarnings("ignore", ".* returned a Deferred")  # Scrapy's own command causes this warning
        super().run(args, opts)
