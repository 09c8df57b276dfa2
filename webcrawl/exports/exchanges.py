"""The requests and responses that the store holds, for an archive."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from webcrawl.store.database import Store
from webcrawl.store.url_keys import keys_of


class Exchange(NamedTuple):
    """A stored request and its response. The heads are Latin-1, one character for each byte."""

    url: str
    fetched: float
    digest: str | None  # None for a redirect
    size: int | None
    request_head: str
    response_head: str
    sent: str  # the digest of the request's body, if it has one


class ArchivedPage(NamedTuple):
    url: str
    fetched: float
    title: str | None


def exchanges(store: Store) -> Iterator[Exchange]:
    """Yield the stored exchanges, including pages that the site has dropped but the store still holds.

    Pages whose body was not downloaded are left out, and so are a spider's POSTs, whose body is not stored.
    """
    rows = store.db.execute(
        """SELECT url, fetched, digest, size, request_head, response_head, '' FROM urls JOIN pages ON url_id = id
           WHERE url LIKE 'http%' AND request_head LIKE 'GET %' AND (digest NOT NULL OR redirect)
           ORDER BY depth, url"""
    )
    of_scripts = store.db.execute(
        """SELECT answers.url, min(fetched), digest, size, request_head, response_head, sent
           FROM answers GROUP BY answers.url, method, sent, digest"""
    )
    return map(Exchange._make, chain(rows, of_scripts))


def archived_pages(store: Store) -> Iterator[ArchivedPage]:
    """Yield the pages for an archive's page list, start pages first."""
    rows = store.db.execute(
        """SELECT url, fetched, title FROM urls JOIN pages ON url_id = id
           WHERE NOT gone AND url LIKE 'http%' AND request_head LIKE 'GET %' AND digest IN (SELECT digest FROM bodies)
           AND (start OR NOT asset AND content_type IN ('text/html', 'application/xhtml+xml'))
           ORDER BY NOT start, depth, place, url"""
    )
    hide = keys_of(store).hide
    return (ArchivedPage(hide(url), fetched, title and hide(title)) for url, fetched, title in rows)
