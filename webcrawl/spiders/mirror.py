"""Copy a site, so that it can be read from disk with the network off."""

from collections.abc import AsyncIterator
from dataclasses import dataclass, replace
from typing import Any

from webcrawl import values
from webcrawl.fetching.meta import Keep
from webcrawl.fetching.plan import Plan
from webcrawl.items import PAGE_COLUMNS
from webcrawl.mirror.headstart import HeadStart
from webcrawl.mirror.writing import write_mirror
from webcrawl.options import Options, option
from webcrawl.reading.references.markup import Role
from webcrawl.spiders.follow import FollowSpider
from webcrawl.store.database import Store
from webcrawl.summary import Summary
from webcrawl.web.links import Follow
from webcrawl.words import counted


@dataclass(frozen=True, kw_only=True)
class MirrorOptions(Options):
    prune: bool = option("no", values.boolean, "After a complete run, delete the files of pages that are gone.")


class MirrorSpider(FollowSpider):
    """Copy a site with its images, styles and scripts, to read offline."""

    name = "mirror"
    options_class = MirrorOptions
    options: MirrorOptions
    follows = {**FollowSpider.follows, Role.FRAME: Follow.ASSET, Role.ASSET: Follow.ASSET}

    def make_plan(self) -> Plan:
        return replace(super().make_plan(), columns=(*PAGE_COLUMNS, "path"), keep=Keep.ALL)

    async def start(self) -> AsyncIterator[Any]:
        if books := self.crawl.books:
            head_start = HeadStart(books.store.folder)
            books.on_new_pages = head_start.offer
            self.crawl.cleanup.callback(head_start.stop)
        async for request in super().start():
            yield request

    def finish_crawl(self, store: Store, summary: Summary) -> None:
        prunes = self.options.prune and summary.is_whole
        files, deleted = write_mirror(store, prune=prunes)
        if self.options.prune and not prunes:
            summary.notes.append("nothing was pruned, as the run did not cover the whole site")
        if files:
            pruned = f", {deleted:,} deleted" if prunes else ""
            summary.results.append(f"{counted(files, 'file')} in {store.folder / 'site'}{pruned}")
        if (store.folder / "index.html").exists():
            summary.results.append(f"report in {summary.to_open}")
            summary.to_open = store.folder / "index.html"
