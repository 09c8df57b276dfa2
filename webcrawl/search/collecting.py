"""Take the results from the pages of one visit, each once and with its rank."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from webcrawl.items import StoredItem, Visit
from webcrawl.search.options import SearchOptions
from webcrawl.search.progress import SearchProgress, StepFacts
from webcrawl.search.queries.choosing import QueryChooser
from webcrawl.search.results.repeats import SearchResult
from webcrawl.web import urls
from webcrawl.web.links import Follow, Link


@dataclass
class ResultCollector:
    query: str
    page: int  # the number of the next page to be taken
    progress: SearchProgress
    chooser: QueryChooser
    options: SearchOptions
    facts: StepFacts = field(default_factory=StepFacts)
    items: list[dict[str, Any]] = field(default_factory=list)

    @property
    def is_full(self) -> bool:
        return self.chooser.is_satisfied(self.query)

    def take(self, results: list[SearchResult]) -> bool:
        """Returns whether it was a further page, and not an empty one or the same again."""
        self.facts.is_answer = True
        if not self.progress.moves_on(self.query, results):
            return False
        known = self.progress.answers[self.query]
        for result in results:
            if self.is_full or not known.add(result):
                continue
            if self.progress.distinct.add(result) or not self.options.discover:
                place = {"query": self.query, "rank": len(known), "url": result.url}
                self.items.append(place | {"title": result.title, "snippet": result.snippet, "page": self.page})
            self.facts.results.append(result)
        self.page += 1
        return True

    def keep_in(self, visit: Visit) -> None:
        follow = Follow.PAGE if self.options.fetch else Follow.NO
        addresses = ((urls.address(result.url), result.title) for result in self.facts.results)
        visit.amend(
            facts=asdict(self.facts), links=[Link(url, "link", title, follow) for url, title in addresses if url]
        )
        visit.items = [StoredItem(json.dumps(item)) for item in self.items]  # the pipelines get them at the end
