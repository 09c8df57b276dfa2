"""Copy a site, so that it can be read from disk with the network off."""

from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass, replace
from typing import Any

from scrapy.http import Response

from webcrawl import values
from webcrawl.fetching.control import control_of
from webcrawl.fetching.meta import Keep
from webcrawl.fetching.open_run import run_of
from webcrawl.fetching.plan import Plan
from webcrawl.items import PAGE_COLUMNS
from webcrawl.mirror.conclusion import conclude_mirror
from webcrawl.mirror.preparing import Preparer
from webcrawl.options import Options, option
from webcrawl.reading.page import Page
from webcrawl.reading.references.markup import Role
from webcrawl.spiders.follow import FollowSpider
from webcrawl.store.database import Store
from webcrawl.summary import Summary
from webcrawl.web.links import Follow


@dataclass(frozen=True, kw_only=True)
class MirrorOptions(Options):
    prune: bool | str = option(
        "no",
        values.boolean_or_force,
        "After a complete run, delete the files of pages that are gone; force, even if that is most of the site.",
    )


class MirrorSpider(FollowSpider):
    """Copy a site with its images, styles and scripts, to read offline."""

    name = "mirror"
    options_class = MirrorOptions
    options: MirrorOptions
    follows = {**FollowSpider.follows, Role.FRAME: Follow.ASSET, Role.ASSET: Follow.ASSET}
    _preparer: Preparer | None = None

    def make_plan(self) -> Plan:
        return replace(super().make_plan(), columns=(*PAGE_COLUMNS, "path"), keep=Keep.ALL)

    async def start(self) -> AsyncIterator[Any]:
        if run := run_of(self.crawler):
            self._preparer = Preparer(run.store)
            control_of(self.crawler).cleanup.callback(self._preparer.stop)
        async for request in super().start():
            yield request

    def read(self, page: Page, response: Response) -> Iterable[Any] | None:
        visit = self.visit_of(response)
        if self._preparer and page.is_html and (download := visit.download) and not download.unchanged:
            self._preparer.offer(visit.job.id, download.digest or "")
        return None

    def finish_crawl(self, store: Store, summary: Summary) -> None:
        conclude_mirror(store, summary, prune=bool(self.options.prune), force=self.options.prune == values.FORCE)
