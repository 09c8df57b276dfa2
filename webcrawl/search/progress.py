"""How far a search has come. The store keeps each step with its request, and what it found with its page."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from webcrawl.search.results.repeats import ResultSet, SearchResult
from webcrawl.store import search_steps
from webcrawl.store.database import Store


@dataclass(frozen=True)
class Step:
    """What a request is for. It travels as the request's `cb_kwargs`."""

    start: str
    query: str
    turn: int  # the query's place among those put to this site
    page: int = 1
    hops: int = 0
    in_browser: bool = False
    process: str = ""  # cookies end with the process that made the request
    needs_session: bool = False


@dataclass
class StepFacts:
    """What one visit came to. The store keeps it as the page's facts."""

    results: list[SearchResult] = field(default_factory=list)  # those that its query had not given before
    entrance: str = ""  # the form or box that was searched with
    pagers: list[str] = field(default_factory=list)
    obstacle: str = ""  # why the site cannot be searched
    shortfall: str = ""  # why results may be missing
    is_answer: bool = False

    @classmethod
    def read(cls, fields: dict[str, Any]) -> "StepFacts":
        return replace(cls(**fields), results=[SearchResult(**result) for result in fields["results"]])


class StoredStep(NamedTuple):
    id: int
    step: Step | None  # None for a start page
    facts: StepFacts | None  # None unless the page was had
    reason: str | None


def stored_steps(store: Store) -> Iterator[StoredStep]:
    """The start pages of this run, then its steps in order, pending ones too."""
    for url_id, step, facts, reason in search_steps.in_order(store):
        yield StoredStep(url_id, Step(**step) if step else None, StepFacts.read(facts) if facts else None, reason)


class SearchProgress:
    """The queries put to one site, in order, each with its results so far."""

    def __init__(self, store: Store, start: str) -> None:
        self.answers: dict[str, ResultSet] = {}
        self.distinct = ResultSet()
        self._in_this_pass: dict[str, ResultSet] = {}
        for _, step, facts, _ in stored_steps(store):
            if step and step.start == start:
                self.answers.setdefault(step.query, ResultSet())
                for result in facts.results if facts else ():
                    self.answers[step.query].add(result)
                    self.distinct.add(result)

    def begin(self, query: str) -> int:
        """Start on a query's pages from the first, perhaps not for the first time. Returns its turn."""
        self.answers.setdefault(query, ResultSet())
        self._in_this_pass[query] = ResultSet()
        return list(self.answers).index(query)

    def has_new(self, query: str, results: list[SearchResult]) -> bool:
        return any(result not in self.answers[query] for result in results)

    def moves_on(self, query: str, results: list[SearchResult]) -> bool:
        """Whether a page shows anything that the pages before it did not."""
        if query not in self._in_this_pass:
            self._in_this_pass[query] = ResultSet(self.answers[query].results)
        return sum(map(self._in_this_pass[query].add, results)) > 0
