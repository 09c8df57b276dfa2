"""Read what is stored for a URL: as a record, and as a `Page`."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from webcrawl.reading.page import Page
from webcrawl.store import redirects
from webcrawl.store.database import Store
from webcrawl.web.reasons import Cause

COLUMNS = "pages.url_id, url, referrer, coalesce(content_type, ''), charset, pages.size, digest, rendered"
"""The columns of a StoredPage, for a query that joins urls and pages."""


class StoredPage(NamedTuple):
    id: int
    url: str
    referrer: str | None
    content_type: str
    charset: str | None  # as the server declared it
    size: int | None
    digest: str | None  # of the source; None if the crawl did not keep it
    rendered: str | None  # the digest of the rendered HTML

    @property
    def content(self) -> str | None:
        """The digest of the rendered page if there is one, else of the source."""
        return self.rendered or self.digest


def by_id(store: Store, url_id: int) -> StoredPage | None:
    """What any run last stored for a URL."""
    return _one(store, "urls", "id = ?", url_id)


def last_good(store: Store, url_id: int) -> StoredPage | None:
    """The stored page, if it has content and is neither gone nor an error page."""
    condition = """id = ? AND NOT gone AND pages.size AND digest IN (SELECT digest FROM bodies)
                   AND NOT EXISTS (SELECT 1 FROM page_gaps WHERE page_gaps.url_id = id AND page_gaps.cause = ?)"""
    return _one(store, "urls", condition, url_id, Cause.ERROR_PAGE)


def by_url(store: Store, url: str) -> StoredPage | None:
    return _one(store, "urls", "url = ? AND variant = ''", url)


def fetched_at(store: Store, url: str) -> StoredPage | None:
    """The page that `url` leads to, after any redirects, if the latest run fetched it."""
    end = redirects.landing_of_url(store, url)
    return _one(store, "latest", "id = ? AND outcome = 'fetched'", end.id) if end else None


def first_fetched(store: Store) -> StoredPage | None:
    return _one(store, "latest", "outcome = 'fetched' ORDER BY id")


def all_fetched(store: Store) -> Iterator[StoredPage]:
    """Yield the pages that the latest run fetched, shallowest first."""
    query = f"""SELECT {COLUMNS} FROM latest JOIN pages ON url_id = id
                WHERE outcome = 'fetched' ORDER BY depth, place, url"""
    return map(StoredPage._make, store.db.execute(query))


def facts(store: Store, url_id: int) -> Any:
    """What the spider noted when it read the page, or None."""
    return json.loads(store.value("SELECT facts FROM pages WHERE url_id = ?", url_id) or "null")


def all_facts(store: Store) -> Iterator[tuple[str, Any]]:
    """Yield (URL, facts) for each page that has facts."""
    rows = store.db.execute("SELECT url, facts FROM pages JOIN urls ON id = url_id WHERE facts NOT NULL AND NOT gone")
    return ((url, json.loads(facts)) for url, facts in rows)


def read(
    store: Store,
    stored: StoredPage,
    *,
    source: bool = False,
    root: str = "",
    base_url: str | None = None,
    locations: bool = False,
) -> Page | None:
    """Return the page: rendered if it was, unless `source` is set. Return None if the store does not have the body."""
    digest, charset = (stored.digest, stored.charset) if source or not stored.rendered else (stored.rendered, "utf-8")
    if digest is None or not store.bodies.has(digest):
        return None
    body = store.bodies.read(digest)
    return Page(stored.url, body, stored.content_type, charset, root=root, base_url=base_url, locations=locations)


def _one(store: Store, table: str, condition: str, *parameters: object) -> StoredPage | None:
    query = f"SELECT {COLUMNS} FROM {table} JOIN pages ON url_id = id WHERE {condition} LIMIT 1"
    row = store.db.execute(query, parameters).fetchone()
    return StoredPage(*row) if row else None
