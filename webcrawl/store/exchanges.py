"""The requests and responses that the store holds, for an archive."""

from collections.abc import Iterator
from typing import NamedTuple

from webcrawl.store.database import Store


class Exchange(NamedTuple):
    """Each character of a head stands for one byte."""

    url: str
    fetched: float
    digest: str | None  # None for a redirect
    size: int | None
    request_head: str
    response_head: str


def exchanges(store: Store) -> Iterator[Exchange]:
    """A page whose body was not downloaded has none, and nor has a POST, whose request body is not kept."""
    rows = store.db.execute(
        """SELECT url, fetched, digest, size, request_head, response_head FROM urls JOIN pages ON url_id = id
           WHERE NOT gone AND url LIKE 'http%' AND request_head LIKE 'GET %' AND (digest NOT NULL OR redirect)
           ORDER BY depth, url"""
    )
    return map(Exchange._make, rows)
