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
