"""Joining a list's rows to their detail pages.

It is done from the store when the crawl ends, so no row is lost with a page that could not be had, and a page that
several rows share is fetched once.
"""

from collections.abc import Iterator

from webcrawl.scrape.fields import DETAIL_LINK, Detail, Record
from webcrawl.scrape.shortfalls import Shortfall, Shortfalls
from webcrawl.store import scraped
from webcrawl.store.database import Store
from webcrawl.web.links import DETAIL


def joined_rows(store: Store, detail: Detail, shortfalls: Shortfalls) -> Iterator[Record]:
    empty = dict.fromkeys(detail.fields.extractors)
    for facts in scraped.facts_of_pages(store):
        for row in facts.get("rows", ()):
            link = row.pop(DETAIL_LINK, None)
            found, reason = scraped.facts_behind(store, link, DETAIL) if link else (None, "it has no link")
            if found is None:
                shortfalls.add(Shortfall.NO_DETAIL, reason or "it was not read", link or row.get("url", ""))
            if found is None or not found["detail"]:
                for name in detail.fields.required_names:
                    shortfalls.add(Shortfall.MISSING, name, link or row.get("url", ""))
            yield row | (found["detail"] if found and found["detail"] else empty)
