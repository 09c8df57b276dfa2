"""Mark the URLs that show the same content as another."""

from webcrawl.reading.page import Page
from webcrawl.store.database import Store

# How much of their words a page and the one that it calls canonical must share. Many sites get the hint wrong.
LEAST_OVERLAP = 0.9

_FETCHED = """SELECT id, url, depth, coalesce(rendered, digest) AS content, canonical, charset, rendered, size
              FROM latest JOIN pages ON url_id = id WHERE outcome = 'fetched' AND size AND digest NOT NULL"""


def mark_duplicates(store: Store) -> None:
    """Of equal pages the original is the one that they call canonical, else the shallowest, else the shortest URL."""
    store.db.execute("UPDATE urls SET duplicate_of = NULL WHERE duplicate_of NOT NULL")
    store.db.execute(
        f"""UPDATE urls SET duplicate_of = original FROM (
                SELECT id AS twin, first_value(url) OVER (
                    PARTITION BY content ORDER BY canonical IS NOT url, depth, length(url), url) AS original
                FROM ({_FETCHED}))
            WHERE id = twin AND url != original"""
    )
    hinted = store.db.execute(
        f"""SELECT page.id, page.url, page.content, page.charset, other.url, other_page.charset,
                   coalesce(other_page.rendered, other_page.digest)
            FROM ({_FETCHED}) AS page JOIN latest AS other ON other.url = page.canonical AND other.variant = ''
            JOIN pages AS other_page ON other_page.url_id = other.id
            WHERE other.id != page.id AND other.outcome = 'fetched' AND other.duplicate_of IS NULL
            AND other_page.digest NOT NULL AND coalesce(other_page.canonical, other.url) = other.url
            AND other_page.size BETWEEN page.size / 2 AND page.size * 2"""
    ).fetchall()
    for url_id, url, content, charset, other_url, other_charset, other_content in hinted:
        words = _words(Page(url, store.bodies.read(content), charset=charset))
        others = _words(Page(other_url, store.bodies.read(other_content), charset=other_charset))
        if words and len(words & others) >= LEAST_OVERLAP * len(words | others):
            store.db.execute("UPDATE urls SET duplicate_of = ? WHERE id = ?", (other_url, url_id))


def _words(page: Page) -> set[str]:
    return set(page.document.to_text().split())
