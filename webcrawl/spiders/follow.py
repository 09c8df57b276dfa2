"""List a site's pages and the links between them."""

from dataclasses import replace

from webcrawl.fetching.meta import Keep
from webcrawl.fetching.plan import Plan
from webcrawl.items import PAGE_COLUMNS
from webcrawl.spiders.base import BaseSpider
from webcrawl.store.listing import Source


class FollowSpider(BaseSpider):
    """Follow links, and list every page with its status."""

    name = "follow"

    def make_plan(self) -> Plan:
        keep = Keep.ALL if self.options.warc else Keep.PAGES
        return replace(super().make_plan(), items=Source.URLS, columns=PAGE_COLUMNS, keep=keep, starts_may_move=False)
