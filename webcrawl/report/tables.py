"""The report's tables. SQL does the counting and every table is capped, so a large crawl needs no more memory."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from http.client import responses as phrases
from typing import Any, NamedTuple

from webcrawl.check.problems import WORST_FIRST
from webcrawl.store.database import Store
from webcrawl.summary import Summary

MOST_ROWS = 500
MOST_RANKED = 15
MOST_SOURCES = 10
MOST_COUNTS = 8


class Count(NamedTuple):
    label: str
    urls: int
    outcome: str


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    columns: dict[str, str]  # each heading, and how its cells are shown: url, sources, number, tag or text
    rows: Sequence[Sequence[Any]]
    total: int = 0  # 0 for a ranking, which is not meant to be whole
    rest: str = "webcrawl export OUT items lists every URL"


def counts(store: Store) -> dict[str, list[Count]]:
    statuses = store.db.execute(
        """SELECT status, count(*), min(outcome) FROM latest WHERE state = 2 AND (status NOT NULL OR outcome = 'failed')
           GROUP BY 1 ORDER BY 2 DESC, 1"""
    )
    types = store.db.execute(
        """SELECT coalesce(content_type, 'unknown'), count(*), outcome FROM latest JOIN pages ON url_id = id
           WHERE outcome = 'fetched' GROUP BY 1 ORDER BY 2 DESC, 1"""
    )
    named = [Count(f"{code} {phrases.get(code, '')}" if code else "no answer", *rest) for code, *rest in statuses]
    return {"By status": _largest(named), "By type": _largest([Count(*row) for row in types])}


def _largest(every: list[Count]) -> list[Count]:
    others = sum(count.urls for count in every[MOST_COUNTS:])
    return every[:MOST_COUNTS] + [Count("others", others, "")] * bool(others)


def tables(store: Store, summary: Summary) -> list[Table]:
    """Those that have rows. They read the temporary table `nodes`."""
    made = [*_check(store), _broken_links(store), *_endings(store, summary), *_rankings(store)]
    return [table for table in made if table.rows]


def _capped(store: Store, query: str) -> tuple[list[Any], int]:
    rows = store.db.execute(f"{query} LIMIT {MOST_ROWS}").fetchall()
    return rows, len(rows) if len(rows) < MOST_ROWS else store.value(f"SELECT count(*) FROM ({query})")


def _check(store: Store) -> Iterator[Table]:
    unlinked = store.meta("unlinked")
    if unlinked is None:
        return
    # Kinds take turns, so that thousands of one do not hide the others.
    problems, total = _capped(
        store,
        """SELECT url, line || ':' || "column", kind, detail, rowid FROM problems
           ORDER BY row_number() OVER (PARTITION BY kind ORDER BY rowid)""",
    )
    columns = {"Page": "url", "Line": "text", "Kind": "tag", "Detail": "text"}
    rows = [row[:4] for row in sorted(problems, key=lambda row: row[4])]
    yield Table("problems", "Problems", columns, rows, total, "problems.csv has them all")
    pages = store.db.execute(WORST_FIRST, (MOST_ROWS,))
    rows = [(url, "balanced" if balanced else "unbalanced", *counts) for url, balanced, *counts in pages]
    columns = {"Page": "url", "Tags": "tag", "Reachable": "number", "Problems": "number"}
    yield Table("checked", "Pages checked", columns, rows, store.value("SELECT count(*) FROM results"))
    rows = list(zip(unlinked[:MOST_ROWS]))
    yield Table(
        "unlinked", "Unlinked pages", {"Page": "url"}, rows, len(unlinked), "in the graph export, their links_in is 0"
    )


def _broken_links(store: Store) -> Table:
    failed, total = _capped(store, "SELECT id, url, reason FROM latest WHERE outcome = 'failed' ORDER BY url")
    sources, holders = defaultdict(list), defaultdict(int)
    for url_id, url, count in _sources(store, [row["id"] for row in failed]) if failed else ():
        sources[url_id].append(url)
        holders[url_id] = count
    failed.sort(key=lambda row: -holders[row["id"]])
    rows = [(url, reason, (sources[url_id], holders[url_id] - len(sources[url_id]))) for url_id, url, reason in failed]
    return Table("broken", "Broken links", {"URL": "url", "Why": "text", "Linked from": "sources"}, rows, total)


def _sources(store: Store, failed: list[int]) -> Iterator[Any]:
    """For each failed URL, the first few pages that link to it or to a redirect that ends there, and their number."""
    db = store.db
    db.execute("DROP TABLE IF EXISTS temp.leads")
    db.execute("CREATE TEMP TABLE leads (id INTEGER PRIMARY KEY, failed INTEGER)")
    db.executemany("INSERT INTO leads VALUES (?, ?)", zip(failed, failed, strict=True))
    one_hop_back = """INSERT OR IGNORE INTO leads SELECT hop.id, failed FROM latest AS hop
                      CROSS JOIN leads ON leads.id = redirect WHERE outcome = 'redirected'"""
    while db.execute(one_hop_back).rowcount:
        pass
    return db.execute(
        """SELECT failed, url, holders FROM (
               SELECT failed, url, count(*) OVER (PARTITION BY failed) AS holders,
                      row_number() OVER (PARTITION BY failed ORDER BY depth, url) AS rank
               FROM (SELECT DISTINCT failed, source FROM links CROSS JOIN leads ON leads.id = target)
               CROSS JOIN latest ON latest.id = source WHERE outcome = 'fetched')
           WHERE rank <= ? ORDER BY failed, rank""",
        (MOST_SOURCES,),
    )


def _endings(store: Store, summary: Summary) -> Iterator[Table]:
    reasons = [("left out" if outcome == "outside" else outcome, *rest) for outcome, *rest, _ in summary.reasons]
    columns = {"Outcome": "tag", "Why": "text", "URLs": "number", "Such as": "url"}
    total = len(reasons) if len(reasons) > MOST_ROWS else 0
    yield Table("reasons", "What was not fetched", columns, reasons[:MOST_ROWS], total)
    if summary.changes:
        changed = "SELECT url, change FROM latest WHERE change != 'unchanged' ORDER BY change DESC, url"
        yield Table("changes", "Changes", {"URL": "url", "Since the last run": "tag"}, *_capped(store, changed))
    skipped = "SELECT url, reason, referrer FROM latest WHERE outcome = 'skipped' ORDER BY reason, url"
    yield Table("skipped", "Skipped", {"URL": "url", "Why": "text", "Found on": "url"}, *_capped(store, skipped))
    twins = "SELECT url, duplicate_of FROM latest WHERE duplicate_of NOT NULL ORDER BY 2, 1"
    yield Table("duplicates", "Duplicates", {"URL": "url", "Same content as": "url"}, *_capped(store, twins))


def _rankings(store: Store) -> Iterator[Table]:
    for name, title, heading, measure in (
        ("linked", "Most-linked pages", "Links in", "links_in"),
        ("deepest", "Deepest pages", "Clicks from the start", "depth"),
    ):
        query = f"""SELECT url, title, {measure} FROM nodes WHERE outcome = 'fetched' AND {measure}
                    ORDER BY {measure} DESC, url LIMIT {MOST_RANKED}"""
        rows = store.db.execute(query).fetchall()
        yield Table(name, title, {"Page": "url", "Title": "text", heading: "number"}, rows)
