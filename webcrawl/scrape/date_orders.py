"""Whether the day or the month comes first in a column of dates, over all of a crawl's pages."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from webcrawl.scrape.shortfalls import Shortfall, Shortfalls

Column = tuple[str, str, str]
"""A site's host, its pages' language and a field's name. Other sites and languages may have other orders."""


@dataclass
class PageOrders:
    """The orders that one page shows, and those that it takes on trust."""

    earlier: Mapping[Column, frozenset[str]] = field(default_factory=dict)
    shown: dict[Column, set[str]] = field(default_factory=dict)
    assumed: list[tuple[Column, str, str, list[str]]] = field(default_factory=list)  # with the order, URL and dates

    def as_json(self) -> dict[str, Any]:
        shown = [[column, sorted(orders)] for column, orders in self.shown.items() if orders]
        return {"date_orders": {"shown": shown, "assumed": self.assumed}} if shown or self.assumed else {}


class CrawlOrders:
    """Gathers the orders of a crawl's pages from their facts."""

    def __init__(self) -> None:
        self.shown: dict[Column, frozenset[str]] = {}
        self._assumed = defaultdict[tuple[Column, str], Shortfalls](Shortfalls)

    def add(self, facts: Mapping[str, Any]) -> None:
        stored = facts.get("date_orders", {})
        for column, orders in stored.get("shown", ()):
            self.shown[tuple(column)] = self.shown.get(tuple(column), frozenset()).union(orders)
        for column, order, url, dates in stored.get("assumed", ()):
            self._assumed[tuple(column), order].add(Shortfall.ORDER_GUESSED, column[-1], url, dates, len(dates))

    def contradicted(self) -> Iterable[list[Any]]:
        """Yield stored shortfalls for the dates that were read in one order, where another page shows the other."""
        for (column, order), shortfalls in self._assumed.items():
            if self.shown.get(column, frozenset()) - {order}:
                yield from shortfalls.as_json()
