"""List a site's pages and the links between them."""

from dataclasses import replace

from scrapy.settings import BaseSettings

from webcrawl.fetching.meta import Keep
from webcrawl.fetching.plan import Plan, is_built_in
from webcrawl.items import PAGE_COLUMNS
from webcrawl.spiders.base import BaseSpider
from webcrawl.store.listing import Source


class FollowSpider(BaseSpider):
    """Follow links, and list every page with its status."""

    name = "follow"

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        if is_built_in(cls):  # it yields no requests, so Scrapy's spider middlewares would only cost time
            ours = {name: order for name, order in settings["SPIDER_MIDDLEWARES_BASE"].items() if "webcrawl" in name}
            settings.set("SPIDER_MIDDLEWARES_BASE", ours, "spider")
            settings.set("REDIRECT_ENABLED", False, "spider")

    def make_plan(self) -> Plan:
        keep = Keep.ALL if self.options.warc else Keep.PAGES
        return replace(super().make_plan(), items=Source.URLS, columns=PAGE_COLUMNS, keep=keep, starts_may_move=False)
