"""`scrapy crawl`, with an exit status that tells the truth."""

from argparse import Namespace

from scrapy import Spider
from scrapy.commands import crawl
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.exceptions import UsageError

from webcrawl.commands.running import load_only, run_spider
from webcrawl.errors import WebcrawlError, complain
from webcrawl.exports.feeds import named_feeds
from webcrawl.project import spider_named


class Command(crawl.Command):
    requires_project = False

    def process_options(self, args: list[str], opts: Namespace) -> None:
        feeds = named_feeds(opts.output or (), overwrite=False) | named_feeds(opts.overwrite_output or ())
        opts.output = opts.overwrite_output = None
        super().process_options(args, opts)
        assert self.settings
        load_only(args[0] if args else "", self.settings)
        self.settings.set("FORCE_CRAWLER_PROCESS", False, "cmdline")  # the same crawl, and one that we can await
        if feeds:
            self.settings.set("FEEDS", feeds | self.settings.getdict("FEEDS"), "cmdline")

    def run(self, args: list[str], opts: Namespace) -> None:
        if len(args) != 1:
            raise UsageError("give one spider, and each option as -a NAME=VALUE", print_help=False)
        assert isinstance(self.crawler_process, AsyncCrawlerProcess)
        try:
            self.exitcode = run_spider(self.crawler_process, self.spider_for(args[0], opts), opts.spargs)
        except WebcrawlError as error:
            self.exitcode = complain(error)

    def spider_for(self, name: str, opts: Namespace) -> type[Spider]:
        assert self.settings
        return spider_named(name, self.settings)
