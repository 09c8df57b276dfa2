"""Set the checked pages side by side: their problems, their reach, and which of them nothing links to."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from webcrawl.check.destinations import Destinations
from webcrawl.check.inspection import Facts
from webcrawl.check.places import Place, places
from webcrawl.check.reach import reach_counts
from webcrawl.reading.page import Page
from webcrawl.starts import Starts
from webcrawl.store import listing
from webcrawl.store.database import Store

BROKEN, MISSING = "broken-link", "missing-fragment"
MOST_LINES_NAMED = 5

_FETCHED = """SELECT id, url, content_type, charset, digest, facts FROM latest JOIN pages ON url_id = id
              WHERE outcome = 'fetched' ORDER BY depth, place, url"""


class Problem(NamedTuple):
    url: str
    kind: str
    line: int
    column: int
    detail: str


class _Checked(NamedTuple):
    id: int
    url: str
    balanced: bool
    problems: int


class Findings:
    """Fills the tables `problems` and `results`. `gaps` are further URLs that count as broken, each with a reason."""

    def __init__(self, store: Store, destinations: Destinations, starts: Starts, gaps: Mapping[str, str]) -> None:
        self._store, self._destinations, self._starts = store, destinations, starts
        self._faults = {
            each.url: fault for each in destinations.endings.values() if (fault := destinations.fault(each))
        }
        self._faults |= gaps
        self._named: set[str] = set()  # the broken URLs that some page holds
        self._pages: list[_Checked] = []
        self._linked: set[int] = set()

    def record(self, *, strict: bool) -> None:
        db = self._store.db
        db.execute("DELETE FROM problems")
        db.executemany("INSERT INTO problems VALUES (?, ?, ?, ?, ?)", self._problems())
        reach = reach_counts(len(self._pages), self._edges(strict))
        listing.set_results(
            self._store,
            (
                {"url": page.url, "balanced": page.balanced, "reachable": count, "problems": page.problems}
                for page, count in zip(self._pages, reach, strict=True)
            ),
        )

    def unlinked(self) -> list[str]:
        """After `record`: the pages that no other page links to."""
        return [page.url for number, page in enumerate(self._pages) if number not in self._linked]

    def _problems(self) -> Iterator[Problem]:
        db = self._store.db
        db.execute("CREATE TEMP TABLE IF NOT EXISTS broken (id INTEGER PRIMARY KEY)")
        db.execute("DELETE FROM broken")
        db.executemany("INSERT INTO broken SELECT id FROM urls WHERE url = ? AND variant = ''", zip(self._faults))
        for row in db.execute(_FETCHED):
            facts: Facts = json.loads(row["facts"] or "{}")
            found = [Problem(row["url"], *each) for each in facts.get("tags", ())]
            found += self._link_problems(row, facts)
            if "tags" in facts:
                self._pages.append(_Checked(row["id"], row["url"], not facts["tags"], len(found)))
            yield from sorted(found, key=lambda problem: (problem.line, problem.column))
        yield from self._unheld()

    def _link_problems(self, row: sqlite3.Row, facts: Facts) -> Iterator[Problem]:
        """Few pages have any, so only those are parsed again to find the lines."""
        query = "SELECT url FROM links CROSS JOIN broken ON broken.id = target JOIN urls USING (id) WHERE source = ?"
        broken = {url for (url,) in self._store.db.execute(query, (row["id"],))}
        asked = ((url, fragment) for url, fragments in facts.get("fragments", {}).items() for fragment in fragments)
        missing = {pair for pair in asked if self._destinations.lacks(*pair)}
        if not (broken or missing or facts.get("has_invalid_link")):
            return
        self._named |= broken
        body, root = self._store.bodies.read(row["digest"]), self._starts.root_of(row["url"])
        page = Page(row["url"], body, row["content_type"], row["charset"], root=root, locations=True)
        # A bad target gets one message for each page that names it, however often.
        mentions: defaultdict[tuple[str, str], list[Place]] = defaultdict(list)
        for place in sorted(places(page), key=lambda place: (place.line, place.column)):
            if place.url:
                mentions[place.url, "" if place.url in broken else place.fragment].append(place)
            elif not page.resolve(place.written):
                yield _problem(page.url, BROKEN, [place], "not a valid URL")
        # What a script added to the page has no line in its source.
        for url in sorted(broken):
            yield _problem(page.url, BROKEN, mentions[url, ""] or [Place(1, 1, url, url)], self._faults[url])
        for url, fragment in sorted(missing):
            found = mentions[url, fragment] or [Place(1, 1, f"{url}#{fragment}", url)]
            yield _problem(page.url, MISSING, found, f"{'this' if url == page.url else 'that'} page has no such anchor")

    def _unheld(self) -> Iterator[Problem]:
        """A dead URL that the user or a sitemap named."""
        named = self._store.db.execute(
            """SELECT url, coalesce(referrer, url) FROM latest JOIN broken USING (id) WHERE start AND referrer IS NULL
               OR referrer IN (SELECT url FROM urls WHERE variant = 'sitemap') ORDER BY place, url"""
        )
        for url, source in named:
            if url not in self._named:
                yield Problem(source, BROKEN, 1, 1, f"{url}: {self._faults[url]}")

    def _edges(self, strict: bool) -> Iterator[tuple[int, int]]:
        numbers = {page.id: number for number, page in enumerate(self._pages)}
        for ending in self._destinations.endings.values():
            if ending.redirect and (landing := self._destinations.landing(ending).id) in numbers:
                numbers[ending.id] = numbers[landing]
        for number, page in enumerate(self._pages):
            rows = self._store.db.execute("SELECT target FROM links WHERE source = ?", (page.id,))
            targets = {numbers[target] for (target,) in rows if target in numbers} - {number}
            self._linked |= targets
            if page.balanced or not strict:
                yield from ((number, target) for target in targets)


def _problem(url: str, kind: str, mentions: list[Place], why: str) -> Problem:
    first, *others = mentions
    detail = f"{' '.join(first.written.split())}: {why}"
    if lines := sorted({place.line for place in others} - {first.line}):
        rest = len(lines) - MOST_LINES_NAMED
        named = ", ".join(map(str, lines[:MOST_LINES_NAMED])) + f" and {rest:,} more" * (rest > 0)
        detail += f" (also on line{'s' * (len(lines) > 1)} {named})"
    return Problem(url, kind, first.line, first.column, detail)
