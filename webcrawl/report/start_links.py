"""What became of the links on a run's start pages."""

from typing import NamedTuple

from webcrawl.store.database import Store
from webcrawl.web.reasons import Cause


class StartLink(NamedTuple):
    page: str
    url: str
    cause: str | None  # why the URL was not requested, or None


def on_the_web(store: Store) -> list[StartLink]:
    rows = store.db.execute(
        """SELECT page.url, other.url, iif(other.outcome IN ('outside', 'skipped'), other.cause, NULL)
           FROM latest AS page JOIN links ON source = page.id JOIN urls AS other ON other.id = target
           WHERE page.start AND page.outcome = 'fetched' AND page.url LIKE 'http%' AND kind = 'link' AND follow
           AND target != source GROUP BY target"""
    )
    return [StartLink(*row) for row in rows]


def only_page(store: Store) -> str | None:
    """Return the URL if the run fetched just one HTML page from the web, and no limit was the cause."""
    rows = store.db.execute(
        """SELECT url FROM latest JOIN pages ON url_id = id
           WHERE outcome = 'fetched' AND content_type LIKE '%html%' AND (start OR NOT asset) LIMIT 2"""
    ).fetchall()
    if len(rows) != 1 or not rows[0]["url"].startswith("http"):
        return None
    is_limited = store.value("SELECT 1 FROM latest WHERE cause IN (?, ?)", Cause.DEPTH_LIMIT, Cause.PAGE_LIMIT)
    return None if is_limited else str(rows[0]["url"])
