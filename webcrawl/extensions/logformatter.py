"""Keep out of the log what the summary says better, and tell the visit of an error that nothing handled."""

import logging
from typing import Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.logformatter import LogFormatter, LogFormatterResult
from scrapy.utils.misc import load_object
from twisted.python.failure import Failure

from webcrawl.components import ADDON
from webcrawl.errors import PageError
from webcrawl.fetching.failures import has_reason
from webcrawl.fetching.plan import is_built_in
from webcrawl.fetching.visits import visits_of


class SummaryLogFormatter(LogFormatter):
    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        # A project that sets ADDONS replaces ours by mistake. This is Scrapy's last hook before settings freeze.
        addon = load_object(*ADDON)
        if not crawler.get_addon(addon) and not ADDON.keys() & crawler.settings["ADDONS"].keys():
            crawler.addons.addons.append(made := addon(crawler))
            made.update_settings(crawler.settings)
        return cls()

    def download_error(
        self, failure: Failure, request: Request, spider: Spider, errmsg: str | None = None
    ) -> LogFormatterResult:
        entry, visits = super().download_error(failure, request, spider, errmsg), visits_of(spider.crawler)
        assert failure.value
        visits.fail(request, failure.value)  # no middleware sees what another's process_response raises
        is_passed_on = request.errback and not is_built_in(type(spider))  # by an errback, whose author wants it seen
        if has_reason(failure.value) and visits.of(request) and not is_passed_on:
            entry["level"] = logging.DEBUG
        return entry

    def spider_error(self, failure: Failure, request: Request, response: object, spider: Spider) -> LogFormatterResult:
        """The author of a spider needs the traceback. The user of ours needs only the reason."""
        entry = super().spider_error(failure, request, failure, spider)
        if is_built_in(type(spider)) or isinstance(failure.value, PageError):
            entry["level"] = logging.DEBUG
        return entry
