"""List a site's pages and the links between them."""

from dataclasses import replace

from webcrawl.fetching.meta import Keep
from webcrawl.fetching.plan import Plan, is_built_in
from webcrawl.items import PAGE_COLUMNS
from webcrawl.spiders.base import BaseSpider
from webcrawl.store.listing import ItemSource


class FollowSpider(BaseSpider):
    """Follow links, and list every page with its status."""

    name = "follow"
    makes_requests = False

    def make_plan(self) -> Plan:
        return replace(
            super().make_plan(),
            items=ItemSource.URLS,
            columns=PAGE_COLUMNS,
            keep=Keep.ALL if self.options.warc else Keep.PAGES,
            starts_may_move=False,
            rereads=not is_built_in(type(self)),  # its own code changes only with the version, which the store notes
        )
