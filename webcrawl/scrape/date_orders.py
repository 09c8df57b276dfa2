"""Whether the day or the month comes first in a column of dates, over all of a crawl's pages.

A page that does not show the order itself notes its open dates. When the crawl ends, they are read again.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import starmap
from typing import Any, NamedTuple

from webcrawl.scrape.shortfalls import Shortfall, Shortfalls

Column = tuple[str, str, str]
"""A site's host, its pages' language and a field's name. Other sites and languages may have other orders."""


class OpenDate(NamedTuple):
    place: int  # among the column's values on its page
    text: str
    given: str | None
    readings: dict[str, str | None]  # by order


@dataclass
class OpenColumn:
    dates: list[OpenDate] = field(default_factory=list)
    count: int = 0  # of all the column's values on the page
    has_locale: bool = False  # the user gave one, which decides if the column shows both orders


@dataclass
class PageOrders:
    """The orders that one page shows, and its dates that wait for the other pages."""

    earlier: Mapping[Column, frozenset[str]] = field(default_factory=dict)
    shown: dict[Column, set[str]] = field(default_factory=dict)
    open: dict[Column, OpenColumn] = field(default_factory=dict)
    url: str = ""

    def as_json(self) -> dict[str, Any]:
        shown = [[column, sorted(orders)] for column, orders in self.shown.items() if orders]
        waiting = [[name, each.count, each.has_locale, each.dates] for name, each in self.open.items() if each.dates]
        return {"date_orders": {"shown": shown, "open": waiting, "url": self.url}} if shown or waiting else {}


class CrawlOrders:
    """Gathers the orders of a crawl's pages from their facts."""

    def __init__(self, *, are_rows_out: bool = False) -> None:
        self._are_rows_out = are_rows_out  # to code or a feed that `revise` cannot reach
        self.shown: dict[Column, frozenset[str]] = {}
        self.may_revise = False  # a page has given dates before any page showed their order

    def add(self, facts: Mapping[str, Any]) -> None:
        stored = facts.get("date_orders", {})
        for column, _, _, dates in stored.get("open", ()):
            known = self.shown.get(tuple(column), frozenset())
            is_settled = len(known) == 1 and all(each[2] == each[3][min(known)] for each in dates)
            self.may_revise |= not is_settled
        for column, orders in stored.get("shown", ()):
            self.shown[tuple(column)] = self.shown.get(tuple(column), frozenset()).union(orders)

    def revise(self, facts: Mapping[str, Any], rows: Sequence[Any], shortfalls: Shortfalls) -> bool:
        """Read a page's open dates in the crawl's order, in `rows`. Return whether there were any to change.

        `shortfalls` are the page's own, and are brought up to date. Doing it again changes nothing more.
        """
        has_changed = False
        for column, count, has_locale, stored in facts.get("date_orders", {}).get("open", ()):
            orders, name = self.shown.get(tuple(column), frozenset()), column[-1]
            if not orders or (len(orders) > 1 and has_locale):
                continue
            order = min(orders) if len(orders) == 1 else ""
            dates = [(date, date.readings.get(order)) for date in starmap(OpenDate, stored)]
            if not (changes := [(date, right) for date, right in dates if right != date.given]):
                continue
            url, slots = facts["date_orders"]["url"], list(_slots(rows, name))
            if len(slots) != count or any(_at(slots[d.place]) not in (d.given, right) for d, right in changes):
                # The project's own code has dropped or changed rows, so the dates cannot be found again.
                swapped = [date.text for date, _ in changes if date.given]
                shortfalls.add(Shortfall.ORDER_GUESSED, name, url, swapped, len(swapped))
                continue
            if self._are_rows_out:
                late = [date.text for date, right in changes if right]
                shortfalls.add(Shortfall.ORDER_LATE, name, url, late, len(late))
            for date, right in changes:
                holder, key = slots[date.place]
                holder[key], has_changed = right, True
                if right is None:
                    shortfalls.add(Shortfall.ORDER_UNKNOWN, name, url, [date.text])
                elif date.given is None:
                    shortfalls.withdraw(Shortfall.ORDER_UNKNOWN, name)
                    shortfalls.withdraw(Shortfall.MISSING, name)
        return has_changed


def _at(slot: tuple[Any, Any]) -> Any:
    return slot[0][slot[1]]


def _slots(value: Any, name: str) -> Iterator[tuple[Any, Any]]:
    """Yield the place of each of a column's values, as a holder and a key. A nested column is named `outer.inner`."""
    if isinstance(value, list):
        for each in value:
            yield from _slots(each, name)
    elif isinstance(value, dict):
        for key, inner in value.items():
            if key == name:
                yield from [(inner, n) for n in range(len(inner))] if isinstance(inner, list) else [(value, key)]
            elif name.startswith(f"{key}."):
                yield from _slots(inner, name.removeprefix(f"{key}."))
