"""Set the checked pages side by side: their problems, their reach, and which of them nothing links to."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from webcrawl.check.destinations import Destinations
from webcrawl.check.examining import Facts
from webcrawl.check.places import Place, places
from webcrawl.check.reach import reach_counts
from webcrawl.starts import Starts
from webcrawl.store import graph, listing, pages, problems
from webcrawl.store.database import Store
from webcrawl.store.pages import StoredPage
from webcrawl.store.problems import BrokenUrls, PageResult, Problem

BROKEN, MISSING = "broken-link", "missing-fragment"
MOST_LINES_NAMED = 5
LACKS_BASE_PATH = "leads outside the path of base_url, though the folder has such a file"


class _CheckedPage(NamedTuple):
    id: int
    url: str
    balanced: bool
    problems: int


class SiteCheck:
    """Fills the tables `problems` and `results`. `gaps` are further URLs that count as broken, each with a reason."""

    def __init__(self, store: Store, destinations: Destinations, starts: Starts, gaps: Mapping[str, str]) -> None:
        self._store, self._destinations, self._starts = store, destinations, starts
        self._faults = {
            each.url: fault for each in destinations.outcomes.values() if (fault := destinations.fault(each))
        }
        self._faults |= gaps
        self._broken = BrokenUrls(store, self._faults)
        self._named: set[str] = set()  # the broken URLs that some page holds
        self._pages: list[_CheckedPage] = []
        self._linked: set[int] = set()

    def record(self, *, strict: bool) -> None:
        problems.replace_all(self._store, self._problems())
        reach = reach_counts(len(self._pages), self._edges(strict))
        listing.set_results(
            self._store,
            (
                PageResult(page.url, page.balanced, count, page.problems)._asdict()
                for page, count in zip(self._pages, reach, strict=True)
            ),
        )

    def unlinked(self) -> list[str]:
        """After `record`: the pages that no other page links to."""
        return [page.url for number, page in enumerate(self._pages) if number not in self._linked]

    def _problems(self) -> Iterator[Problem]:
        for stored in pages.all_fetched(self._store):
            facts: Facts = pages.facts(self._store, stored.id) or Facts()
            found = [Problem(stored.url, *each) for each in facts.get("tags", ())]
            found += self._link_problems(stored, facts)
            if "tags" in facts:
                self._pages.append(_CheckedPage(stored.id, stored.url, not facts["tags"], len(found)))
            yield from sorted(found, key=lambda problem: (problem.line, problem.column))
        yield from self._listed_and_dead()

    def _link_problems(self, stored: StoredPage, facts: Facts) -> Iterator[Problem]:
        """Few pages have any, so only those are parsed again to find the lines."""
        broken = self._broken.linked_from(stored.id).difference(facts.get("exempt", ()))
        asked = ((url, fragment) for url, fragments in facts.get("fragments", {}).items() for fragment in fragments)
        missing = {pair for pair in asked if self._destinations.lacks(*pair)}
        if not (broken or missing or facts.get("has_invalid_link")):
            return
        self._named |= broken
        root = self._starts.root_of(stored.url)
        page = pages.read(self._store, stored, source=True, root=root, base_url=self._starts.base_url, locations=True)
        # A bad target gets one message for each page that names it, however often.
        mentions: defaultdict[tuple[str, str], list[Place]] = defaultdict(list)
        written = places(page, self._destinations.exemptions, broken | {url for url, _ in missing}) if page else ()
        for place in sorted(written, key=lambda place: (place.line, place.column)):
            if place.url:
                mentions[place.url, "" if place.url in broken else place.fragment].append(place)
            elif page and not page.resolve(place.written):
                yield _problem(stored.url, BROKEN, [place], "not a valid URL")
        # What a script added to the page has no line in its source.
        for url in sorted(broken):
            if self._faults[url] == LACKS_BASE_PATH and all("//" in place.written for place in mentions[url, ""]):
                continue  # written in full, so meant
            yield _problem(stored.url, BROKEN, mentions[url, ""] or [Place(1, 1, url, url)], self._faults[url])
        for url, fragment in sorted(missing):
            found = mentions[url, fragment] or [Place(1, 1, f"{url}#{fragment}", url)]
            why = f"{'this' if url == stored.url else 'that'} page has no such anchor"
            yield _problem(stored.url, MISSING, found, why)

    def _listed_and_dead(self) -> Iterator[Problem]:
        """A dead URL that the user or a sitemap named."""
        for url, source in self._broken.listed():
            if url not in self._named:
                yield Problem(source, BROKEN, 1, 1, f"{url}: {self._faults[url]}")

    def _edges(self, strict: bool) -> Iterator[tuple[int, int]]:
        numbers = {page.id: number for number, page in enumerate(self._pages)}
        for each in self._destinations.outcomes.values():
            if each.redirect and (landing := self._destinations.landing(each).id) in numbers:
                numbers[each.id] = numbers[landing]
        for number, page in enumerate(self._pages):
            targets = {numbers[target] for target in graph.targets_of(self._store, page.id) if target in numbers} - {
                number
            }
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
