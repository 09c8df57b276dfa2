"""What `scrape` noted of each page, and which pages' items a pipe has had."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from webcrawl.items import StoredItem
from webcrawl.store.database import Store
from webcrawl.web.rules import MAX_HOPS


class PagePosition(NamedTuple):
    """Where a page comes in a pipe."""

    depth: int
    place: int
    id: int


_AFTER_ALL = PagePosition(2**62, 0, 0)


def facts_of_pages(store: Store) -> Iterator[dict[str, Any]]:
    """In the order of their items."""
    ids = store.db.execute(
        """SELECT id FROM latest JOIN pages ON url_id = id WHERE outcome = 'fetched' AND facts NOT NULL
           ORDER BY depth, place, url, variant"""
    )
    return (json.loads(store.value("SELECT facts FROM pages WHERE url_id = ?", url_id)) for (url_id,) in ids)


def facts_behind(store: Store, url: str, variant: str) -> tuple[dict[str, Any] | None, str | None]:
    """Those of the page that a URL leads to, after any redirects; or else the reason why it was not fetched."""
    query = "SELECT outcome, reason, redirect, facts FROM latest LEFT JOIN pages ON url_id = id WHERE "
    row = store.db.execute(query + "url = ? AND variant = ?", (url, variant)).fetchone()
    for _ in range(MAX_HOPS):
        if row and row["outcome"] == "redirected":
            row = store.db.execute(query + "id = ?", (row["redirect"],)).fetchone()
    if row and row["outcome"] == "fetched" and row["facts"]:
        return json.loads(row["facts"]), None
    return None, row["reason"] if row else None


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
