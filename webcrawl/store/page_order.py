"""The order in which pages' items are streamed to a pipe, and which have been sent."""

from collections.abc import Iterator
from typing import NamedTuple

from webcrawl.items import StoredItem
from webcrawl.store.database import Store


class PagePosition(NamedTuple):
    """A page's position in the streaming order."""

    depth: int
    place: int
    id: int


AFTER_ALL = PagePosition(2**62, 0, 0)


def first_pending_turn(store: Store) -> PagePosition | None:
    query = "SELECT depth, place, id FROM urls INDEXED BY pending WHERE state = 1 ORDER BY depth, place, id LIMIT 1"
    row = store.db.execute(query).fetchone()
    return PagePosition(*row) if row else None


def take_items(store: Store, before: PagePosition | None) -> Iterator[StoredItem]:
    """Yield the items of finished pages that no earlier call on this connection has yielded."""
    store.db.execute("CREATE TEMP TABLE IF NOT EXISTS taken (id INTEGER PRIMARY KEY)")
    ended = store.db.execute(
        """SELECT id FROM latest WHERE (depth, place, id) < (?, ?, ?) AND id NOT IN taken AND EXISTS (
               SELECT 1 FROM items WHERE url_id = id AND (outcome = 'fetched' OR items.run = latest.run))
           ORDER BY depth, place, id""",
        before or AFTER_ALL,
    )
    for url_id in [row[0] for row in ended]:
        store.db.execute("INSERT INTO taken VALUES (?)", (url_id,))
        items = store.db.execute("SELECT data, class FROM items WHERE url_id = ? ORDER BY position", (url_id,))
        yield from map(StoredItem._make, items)
