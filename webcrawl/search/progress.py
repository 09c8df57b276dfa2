"""How far a search has come. The store keeps each step with its request, and what it found with its page."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from webcrawl.search.results.repeats import ResultSet, SearchResult
from webcrawl.store.database import Store
from webcrawl.store.schema import ENDED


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
    def read(cls, facts: str) -> "StepFacts":
        fields = json.loads(facts)
        return cls(**fields | {"results": [SearchResult(**result) for result in fields["results"]]})


class StoredStep(NamedTuple):
    id: int
    step: Step | None  # None for a start page
    facts: StepFacts | None  # None unless the page was had
    reason: str | None


def entries(store: Store) -> Iterator[StoredStep]:
    """The start pages of this run, then its steps in order, pending ones too."""
    rows = store.db.execute(
        f"""SELECT id, json_extract(request, '$.cb_kwargs'),
                   iif(outcome = 'fetched' AND state = {ENDED}, facts, NULL), reason
            FROM urls LEFT JOIN pages ON url_id = id
            WHERE run = (SELECT max(id) FROM runs) AND (start OR variant != '')
            ORDER BY variant != '', place, id"""
    )
    for url_id, step, facts, reason in rows.fetchall():
        fields: dict[str, Any] = json.loads(step or "{}")
        yield StoredStep(url_id, Step(**fields) if fields else None, StepFacts.read(facts) if facts else None, reason)


class SearchProgress:
    """The queries put to one site, in order, each with its results so far."""

    def __init__(self, store: Store, start: str) -> None:
        self.answers: dict[str, ResultSet] = {}
        self.distinct = ResultSet()
        self._in_this_pass: dict[str, ResultSet] = {}
        for _, step, facts, _ in entries(store):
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
