"""Join a list's rows to their detail pages.

The join reads from the store, so a row survives a failed detail page, and a page that several rows share is fetched
once.
"""

from collections import deque
from collections.abc import Iterator

from webcrawl.scrape import queries
from webcrawl.scrape.fields import DETAIL_LINK, Detail, Record
from webcrawl.scrape.shortfalls import Shortfall, Shortfalls
from webcrawl.store import listing, page_order
from webcrawl.store.database import Store
from webcrawl.web.links import DETAIL


class RowJoiner:
    """Stores each joined row as a result, once and in the order of the list."""

    def __init__(self, detail: Detail) -> None:
        self.shortfalls = Shortfalls()
        self._detail = detail
        self._has_begun = False
        self._pages, self._rows = deque[int](), deque[Record]()

    def ready_rows(self, store: Store) -> Iterator[Record]:
        """Store and yield new joined rows, up to the first whose detail page is still pending."""
        self._begin(store)
        for row in self._new_rows(store, is_over=False):
            listing.add_results(store, [row])
            yield row

    def finish(self, store: Store) -> None:
        self._begin(store)
        listing.add_results(store, self._new_rows(store, is_over=True))

    def _begin(self, store: Store) -> None:
        if not self._has_begun:
            listing.set_results(store, ())
        self._has_begun = True

    def _new_rows(self, store: Store, *, is_over: bool) -> Iterator[Record]:
        self._pages += queries.take_list_pages(store, before=None if is_over else page_order.first_pending_turn(store))
        while self._rows or self._pages:
            if not self._rows:
                self._rows += queries.facts_of(store, self._pages.popleft()).get("rows", ())
                continue
            link = self._rows[0].get(DETAIL_LINK)
            behind = queries.behind(store, link, DETAIL) if link else queries.Behind(reason="it has no link")
            if behind.is_pending and not is_over:
                return
            yield self._joined(self._rows.popleft(), behind)

    def _joined(self, row: Record, behind: queries.Behind) -> Record:
        fields, url = self._detail.fields, row.pop(DETAIL_LINK, None) or row.get("url", "")
        if behind.facts is None:
            self.shortfalls.add(Shortfall.NO_DETAIL, behind.reason or "it was not read", url)
        if not (found := behind.facts and behind.facts["detail"]):
            for name in fields.required_names:
                self.shortfalls.add(Shortfall.MISSING, name, url)
        return row | (found or dict.fromkeys(fields.extractors))
