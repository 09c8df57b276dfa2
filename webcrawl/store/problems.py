"""A check's problems and its results for each page, and the queries that find broken links."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from webcrawl.store.database import Store


class Problem(NamedTuple):
    url: str
    kind: str
    line: int
    column: int
    detail: str


class PageResult(NamedTuple):
    url: str
    balanced: bool
    reachable: int
    problems: int


def replace_all(store: Store, problems: Iterable[Problem]) -> None:
    store.db.execute("DELETE FROM problems")
    store.db.executemany("INSERT INTO problems VALUES (?, ?, ?, ?, ?)", problems)


def in_order(store: Store) -> Iterator[Problem]:
    return map(Problem._make, store.db.execute("SELECT * FROM problems ORDER BY rowid"))


def sample(store: Store, limit: int) -> list[Problem]:
    """Kinds take turns, so that thousands of one do not hide the others."""
    rows = store.db.execute(
        """SELECT * FROM problems WHERE rowid IN (
               SELECT rowid FROM problems ORDER BY row_number() OVER (PARTITION BY kind ORDER BY rowid) LIMIT ?)
           ORDER BY rowid""",
        (limit,),
    )
    return [Problem(*row) for row in rows]


def by_kind(store: Store) -> dict[str, int]:
    """The commonest first."""
    return dict(store.db.execute("SELECT kind, count(*) FROM problems GROUP BY 1 ORDER BY 2 DESC, 1").fetchall())


def count_pages(store: Store) -> int:
    return int(store.value("SELECT count(*) FROM results"))


def checked_urls(store: Store) -> Iterator[str]:
    return (url for (url,) in store.db.execute("SELECT json_extract(data, '$.url') FROM results ORDER BY position"))


def is_linked_directly(store: Store, url_id: int) -> bool:
    """Whether a URL is a start, or a page links to it with no redirect between."""
    query = """SELECT start OR EXISTS (SELECT 1 FROM edges WHERE target = :id AND source != :id AND kind = 'link')
               FROM urls WHERE id = :id"""
    return bool(store.db.execute(query, {"id": url_id}).fetchone()[0])


def unknown_url_landings(store: Store) -> list[str]:
    """Where the checked sites were seen to redirect a URL that they cannot have."""
    rows = store.db.execute(
        """SELECT DISTINCT json_extract(facts, '$.unknown_urls_land_at') AS landing
           FROM latest JOIN pages ON url_id = id WHERE outcome = 'redirected' AND landing NOT NULL"""
    )
    return [landing for (landing,) in rows]


def left_out_on(store: Store, hostname: str) -> list[str]:
    """The URLs on a host, with or without `www.`, that are linked to and were not asked for."""
    query = "SELECT url FROM latest WHERE outcome = 'outside' AND host IN (:host, 'www.' || :host) ORDER BY url"
    return [url for (url,) in store.db.execute(query, {"host": hostname.removeprefix("www.")})]


def worst_pages(store: Store, limit: int) -> list[PageResult]:
    columns = ", ".join(f"json_extract(data, '$.{name}') AS {name}" for name in PageResult._fields)
    rows = store.db.execute(f"SELECT {columns} FROM results ORDER BY problems DESC, position LIMIT ?", (limit,))
    return [PageResult(*row) for row in rows]


class BrokenUrls:
    """Finds who names any of a set of URLs."""

    def __init__(self, store: Store, urls: Iterable[str]) -> None:
        self._db = store.db
        self._db.execute("CREATE TEMP TABLE IF NOT EXISTS broken (id INTEGER PRIMARY KEY)")
        self._db.execute("DELETE FROM broken")
        self._db.executemany("INSERT INTO broken SELECT id FROM urls WHERE url = ? AND variant = ''", zip(urls))

    def linked_from(self, source: int) -> set[str]:
        query = "SELECT url FROM links CROSS JOIN broken ON broken.id = target JOIN urls USING (id) WHERE source = ?"
        return {url for (url,) in self._db.execute(query, (source,))}

    def listed(self) -> Iterator[tuple[str, str]]:
        """Each that is a start URL, with itself, or is in a sitemap, with that."""
        return self._db.execute(
            """SELECT url, coalesce(referrer, url) FROM latest JOIN broken USING (id) WHERE start AND referrer IS NULL
               OR referrer IN (SELECT url FROM urls WHERE variant = 'sitemap') ORDER BY place, url"""
        )
