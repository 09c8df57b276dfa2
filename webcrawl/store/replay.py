"""Queries for replaying a stored page to a spider: its heads, assets and earlier outcome."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from webcrawl.store.database import Store
from webcrawl.web.reasons import Cause, Outcome, Reason


class StoredEnding(NamedTuple):
    outcome: Outcome
    reason: Reason
    status: int | None


def heads(store: Store, url_id: int) -> tuple[str, str]:
    """Return a stored page's request head and response head."""
    row = store.db.execute("SELECT request_head, response_head FROM pages WHERE url_id = ?", (url_id,)).fetchone()
    return (row[0], row[1]) if row else ("", "")


def response_head(store: Store, url_id: int) -> str | None:
    head: str | None = store.value("SELECT response_head FROM pages WHERE url_id = ?", url_id)
    return head


def assets_of(store: Store, url_id: int) -> list[str]:
    query = "SELECT url FROM links JOIN urls ON id = target WHERE source = ? AND kind = 'asset' ORDER BY position"
    return [url for (url,) in store.db.execute(query, (url_id,))]


def clicked_after(store: Store, url_id: int) -> list[Any] | None:
    """The fields of the `Clicked` that a listing was stored with."""
    kept = store.value("SELECT json_extract(facts, '$.clicked') FROM pages WHERE url_id = ?", url_id)
    return list(json.loads(kept)) if kept else None


def stored_id(store: Store, url: str, variant: str, *, any_variant: bool) -> int | None:
    """Return the id of the page stored for a URL, unless the site has since answered 404 or 410."""
    url_id: int | None = store.value(
        """SELECT id FROM urls JOIN pages ON url_id = id
           WHERE url = ? AND coalesce(status, 0) NOT IN (404, 410) AND (variant = ? OR ? AND request_head LIKE 'GET %')
           ORDER BY variant != ?, fetched DESC LIMIT 1""",
        *(url, variant, any_variant, variant),
    )
    return url_id


def remember_endings(store: Store) -> None:
    """Copy the reasons for failed and skipped URLs to a temporary table, since a new run overwrites them."""
    store.db.execute(
        """CREATE TEMP TABLE endings AS SELECT url, outcome, cause, reason, retry, status FROM urls
           WHERE state = 2 AND outcome IN ('failed', 'skipped')"""
    )
    store.db.execute("CREATE INDEX temp.endings_by_url ON endings (url)")


def remembered_ending(store: Store, url: str) -> StoredEnding | None:
    row = store.db.execute("SELECT * FROM endings WHERE url = ?", (url,)).fetchone()
    if not row:
        return None
    return StoredEnding(
        Outcome(row["outcome"]), Reason(Cause.named(row["cause"]), row["reason"], bool(row["retry"])), row["status"]
    )


def pages_with_bodies(store: Store) -> Iterator[tuple[str, str, bool]]:
    """Yield (URL, media type, is asset) for each page of the latest run that has a stored body."""
    return iter(
        store.db.execute(
            """SELECT url, coalesce(content_type, ''), asset FROM latest JOIN pages ON url_id = id
               WHERE outcome = 'fetched' AND digest NOT NULL AND request_head NOT LIKE 'POST %'
               ORDER BY depth, place, url"""
        )
    )
