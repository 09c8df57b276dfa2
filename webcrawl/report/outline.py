"""A site of any size as a few dozen rows: its largest folders and most-linked pages, and the links between them."""

import heapq
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from os.path import commonprefix

from webcrawl.store.database import Store

MOST_ROWS = 30

_FOLDER_MARKS = "/?"
_FAMILY_MARKS = "_-"  # large sites with no folders use names such as sql-select and sql-update
_LAST = "\U0010ffff"


@dataclass(eq=False)
class Group:
    """One page, or all those whose URL begins with `prefix`."""

    prefix: str
    pages: int
    failed: int
    skipped: int
    links_in: int
    is_page: bool = False
    shown: list["Group"] = field(default_factory=list)

    def rest(self) -> "Group":
        """What is left when the groups shown within it are taken away."""
        counts = ("pages", "failed", "skipped", "links_in")
        pages, failed, skipped, links_in = (getattr(self, n) - sum(getattr(g, n) for g in self.shown) for n in counts)
        return Group(self.prefix, pages, failed, skipped, links_in)


@dataclass(frozen=True)
class Row:
    label: str
    level: int
    parent: int | None
    group: Group
    is_heading: bool = False  # its pages are in the rows below it
    is_rest: bool = False


def outline(store: Store) -> tuple[list[Row], Counter[tuple[int, int]]]:
    """The rows, and the number of links from each to each other. It reads the temporary table `nodes`."""
    root = _grow(store)
    rows: list[Row] = []
    for group in root.shown if len(root.shown) == 1 and not root.rest().pages else [root] if root.pages else []:
        _add_rows(rows, group, "", 0, None)
    # Inner rows overwrite outer ones, and a single page outranks any group.
    for number, row in sorted(enumerate(rows), key=lambda pair: (pair[1].group.is_page, len(pair[1].group.prefix))):
        if not row.is_heading:
            last = row.group.prefix + ("" if row.group.is_page else _LAST)
            store.db.execute("UPDATE nodes SET row = ? WHERE url BETWEEN ? AND ?", (number, row.group.prefix, last))
    return rows, _links_between_rows(store)


def _links_between_rows(store: Store) -> Counter[tuple[int, int]]:
    # Each link looks up its target at random, so this table is narrow enough to stay in the cache.
    store.db.execute("DROP TABLE IF EXISTS temp.places")
    store.db.execute("CREATE TEMP TABLE places (id INTEGER PRIMARY KEY, row INTEGER)")
    store.db.execute("INSERT INTO places SELECT id, row FROM nodes")
    one_hop_back = """INSERT OR IGNORE INTO places SELECT hop.id, row FROM latest AS hop
                      CROSS JOIN places ON places.id = redirect WHERE hop.outcome = 'redirected'"""
    while store.db.execute(one_hop_back).rowcount:  # a redirect stands in the row of its destination
        pass
    links = store.db.execute(
        """SELECT page.row, other.row, count(*)
           FROM nodes AS page CROSS JOIN links ON source = page.id CROSS JOIN places AS other ON other.id = target
           WHERE page.outcome = 'fetched' AND page.row != other.row GROUP BY 1, 2"""
    )
    return Counter({(source, target): count for source, target, count in links})


def _grow(store: Store) -> Group:
    """Show the largest group that is not yet shown, until the rows run out."""
    totals = "SELECT count(*), total(outcome = 'failed'), total(outcome = 'skipped'), total(links_in) FROM nodes"
    pages, failed, skipped, links_in = map(int, store.db.execute(totals).fetchone())
    root = Group("", pages, failed, skipped, links_in)
    marks = _FOLDER_MARKS + _FAMILY_MARKS * (pages > MOST_ROWS)
    up_to_first = re.compile(f".?[^{marks}]*.?")
    store.db.create_function("step", 1, lambda rest: next(up_to_first.finditer(rest))[0], deterministic=True)
    waiting: list[tuple[float, int, int, str, int, Group, Group]] = []

    def offer_parts(whole: Group) -> None:
        for part in _parts(store, whole.prefix, marks):
            # A folder says more about a site than a family of names does.
            weight = part.pages if part.is_page or part.prefix.endswith("/") else 1 + part.pages / 5
            heapq.heappush(waiting, (-weight, -part.failed, -part.links_in, part.prefix, id(part), part, whole))

    offer_parts(root)
    opened = [root]
    while waiting and len(opened) + sum(bool(group.shown and group.rest().pages) for group in opened) <= MOST_ROWS:
        *_, group, whole = heapq.heappop(waiting)
        whole.shown.append(group)
        opened.append(group)
        if not group.is_page:
            offer_parts(group)
    return root


def _parts(store: Store, prefix: str, marks: str) -> Iterator[Group]:
    rows = store.db.execute(
        """SELECT step(substr(url, length(:prefix) + 1)) AS name, min(url), max(url), count(*),
                  sum(outcome = 'failed'), sum(outcome = 'skipped'), sum(links_in)
           FROM nodes WHERE url BETWEEN :prefix AND :last
           GROUP BY name ORDER BY 4 DESC, 5 DESC, 7 DESC, 1 LIMIT :most""",
        {"prefix": prefix, "last": prefix + _LAST, "most": MOST_ROWS},
    )
    for name, first, last, pages, failed, skipped, links_in in rows.fetchall():
        # A folder that holds nothing but one other folder shares its row.
        start = max(prefix + name, _up_to_last(marks, commonprefix([first, last])), key=len)  # noqa: RUF071
        yield Group(first if first == last else start, pages, failed, skipped, links_in, is_page=first == last)


def _up_to_last(marks: str, text: str) -> str:
    return text[: max(map(text.rfind, marks)) + 1]


def _add_rows(rows: list[Row], group: Group, within: str, level: int, parent: int | None) -> None:
    name = group.prefix.removeprefix(_up_to_last(_FOLDER_MARKS, within))
    label = (name or "(front page)") if group.is_page else (name or "all sites") + "*" * name.endswith(("-", "_"))
    number = len(rows)
    rows.append(Row(label, level, parent, group, is_heading=bool(group.shown)))
    for part in sorted(group.shown, key=lambda part: (part.prefix != group.prefix, -part.pages, part.prefix)):
        _add_rows(rows, part, group.prefix, level + 1, number)
    if group.shown and (rest := group.rest()).pages:
        rows.append(Row(f"{rest.pages:,} more", level + 1, number, rest, is_rest=True))
