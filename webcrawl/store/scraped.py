"""What `scrape` noted of each page, and which pages' items a pipe has had."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from webcrawl.items import StoredItem
from webcrawl.store import pages
from webcrawl.store.database import Store
from webcrawl.web.links import DETAIL
from webcrawl.web.rules import MAX_HOPS


class PagePosition(NamedTuple):
    """Where a page comes in a pipe."""

    depth: int
    place: int
    id: int


class Behind(NamedTuple):
    """The page that a URL leads to, after any redirects."""

    facts: dict[str, Any] | None = None
    reason: str | None = None  # why it was not fetched
    is_pending: bool = False


_AFTER_ALL = PagePosition(2**62, 0, 0)


def facts_of_pages(store: Store) -> Iterator[dict[str, Any]]:
    """In the order of their items."""
    ids = store.db.execute(
        """SELECT id FROM latest JOIN pages ON url_id = id WHERE outcome = 'fetched' AND facts NOT NULL
           ORDER BY depth, place, url, variant"""
    )
    return (facts_of(store, url_id) for (url_id,) in ids)


def facts_of(store: Store, url_id: int) -> dict[str, Any]:
    return pages.facts(store, url_id) or {}


def behind(store: Store, url: str, variant: str) -> Behind:
    query = """SELECT state, outcome, reason, redirect, facts FROM urls LEFT JOIN pages ON url_id = id
               WHERE run = (SELECT max(id) FROM runs) AND """
    row = store.db.execute(query + "url = ? AND variant = ?", (url, variant)).fetchone()
    for _ in range(MAX_HOPS):
        if row and row["state"] != 1 and row["outcome"] == "redirected":
            row = store.db.execute(query + "id = ?", (row["redirect"],)).fetchone()
    if not row or row["state"] == 1:
        return Behind(is_pending=bool(row))
    return (
        Behind(json.loads(row["facts"]))
        if row["outcome"] == "fetched" and row["facts"]
        else Behind(None, row["reason"])
    )


def take_list_pages(store: Store, before: PagePosition | None) -> list[int]:
    """The ids of the pages that have ended, in the order of their items, which no earlier call has given."""
    store.db.execute("CREATE TEMP TABLE IF NOT EXISTS listed (id INTEGER PRIMARY KEY)")
    ended = store.db.execute(
        """SELECT id FROM latest WHERE (depth, place) < (?, ?) AND outcome = 'fetched' AND variant != ?
           AND id NOT IN listed ORDER BY depth, place, url, variant""",
        (*(before or _AFTER_ALL)[:2], DETAIL),
    ).fetchall()
    store.db.executemany("INSERT INTO listed VALUES (?)", ended)
    return [url_id for (url_id,) in ended]


def first_pending_turn(store: Store) -> PagePosition | None:
    query = "SELECT depth, place, id FROM urls INDEXED BY pending WHERE state = 1 ORDER BY depth, place, id LIMIT 1"
    row = store.db.execute(query).fetchone()
    return PagePosition(*row) if row else None


def take_items(store: Store, before: PagePosition | None) -> Iterator[StoredItem]:
    """The items of the pages that have ended, which no earlier call on this connection has given."""
    store.db.execute("CREATE TEMP TABLE IF NOT EXISTS taken (id INTEGER PRIMARY KEY)")
    ended = store.db.execute(
        """SELECT id FROM latest WHERE (depth, place, id) < (?, ?, ?) AND id NOT IN taken AND EXISTS (
               SELECT 1 FROM items WHERE url_id = id AND (outcome = 'fetched' OR items.run = latest.run))
           ORDER BY depth, place, id""",
        before or _AFTER_ALL,
    )
    for url_id in [row[0] for row in ended]:
        store.db.execute("INSERT INTO taken VALUES (?)", (url_id,))
        items = store.db.execute("SELECT data, class FROM items WHERE url_id = ? ORDER BY position", (url_id,))
        yield from map(StoredItem._make, items)
