"""`scrapy shell`, for trying selectors. It fetches as politely as a crawl, and keeps no store."""

from argparse import Namespace

from scrapy.commands import shell


class Command(shell.Command):
    def run(self, args: list[str], opts: Namespace) -> None:
        assert self.settings
        self.settings.set("SCHEDULER", "scrapy.core.scheduler.Scheduler", "cmdline")
        self.settings.set("SCHEDULER_PRIORITY_QUEUE", "scrapy.pqueues.ScrapyPriorityQueue", "cmdline")
        super().run(args, opts)
