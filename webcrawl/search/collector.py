"""Collect one visit's results, without duplicates and with ranks, and record why paging ended."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from webcrawl.crawl.visit import Visit
from webcrawl.items import StoredItem
from webcrawl.search.answers import FEWEST_IN_A_CAP, Answer, AnswerParser
from webcrawl.search.evidence.endings import Fit, Stop, Tally, is_usual_cap, judge
from webcrawl.search.options import SearchOptions
from webcrawl.search.progress import SearchProgress, StepFacts
from webcrawl.search.queries.chooser import QueryChooser
from webcrawl.search.queries.query import Query
from webcrawl.search.results.repeats import SearchResult
from webcrawl.web import urls
from webcrawl.web.links import Follow, Link

_ENDS_BY_ITSELF = (Stop.NO_WAY_ON, Stop.MARKED_LAST, Stop.NOTHING_MORE)


@dataclass
class ResultCollector:
    query: Query
    page: int  # the number of the next page to be taken
    tally: Tally
    progress: SearchProgress
    chooser: QueryChooser
    options: SearchOptions
    facts: StepFacts = field(default_factory=StepFacts)
    items: list[dict[str, Any]] = field(default_factory=list)
    last_url: str = ""

    @property
    def is_full(self) -> bool:
        return self.chooser.is_satisfied(self.query)

    def take(self, answer: Answer) -> bool:
        """Add a page's results. Return False if it was empty or repeated an earlier page."""
        self.facts.is_answer, self.last_url = True, answer.page.url
        new = self.progress.count_new(self.query, answer.results)
        if new or not self.tally.pages:
            self.tally.note(answer.said)
        if not new:
            return False
        has_grown = new < len(answer.results)  # a "load more" list still holds the duplicates that were already counted
        self.tally.repeats = (
            max(answer.repeats, self.tally.repeats) if has_grown else self.tally.repeats + answer.repeats
        )
        self.tally.pages, self.tally.last_page = self.tally.pages + 1, new
        self.tally.longest_page = max(self.tally.longest_page, new)
        for result in answer.results:
            if not self.is_full and self.progress.parts[self.query].results.add(result):
                self.facts.results.append(result)
                self._give(result)
        self.page += 1
        return True

    async def end(
        self,
        stop: Stop,
        parser: AnswerParser,
        send_test_query: Callable[[Query], Awaitable[None]],
        *,
        detail: str = "",
        is_typed: bool = False,
    ) -> None:
        """Record whether the results are complete. If they may be capped or broken, run broad test queries first."""
        part = self.progress.parts[self.query]
        count, stop = len(part.results) + self.tally.repeats, Stop.MAX_RESULTS if self.is_full else stop

        def is_in_doubt() -> bool:
            if stop is Stop.LIKE_NONSENSE:
                return not parser.longest_page and not self.progress.distinct and self.chooser.is_last(self.query)
            is_lone = (
                stop is Stop.NO_WAY_ON
                and self.tally.pages == 1
                and self.tally.said.total in (None, count)
                and not self.tally.said.is_firm
            )
            return is_lone and parser.is_in_doubt(count, is_typed=is_typed)

        if is_in_doubt() and not self.options.discover:
            for query in parser.broad_queries(self.query, part.results.results):
                if is_in_doubt() and not parser.has_tested(count):
                    await send_test_query(query)
        fit = parser.fit_of(part.results.results, count, is_typed=is_typed)
        if fit is not Fit.CAPPED and self._may_hide_a_cap(stop, count, parser, is_typed=is_typed):
            for probe in parser.probes(self.query, part.results.results):
                await send_test_query(probe)
                if parser.shows_a_missed_record(self.query, part.results):
                    fit = Fit.LACKING
                    break
        ending = judge(stop, self.tally, len(part.results), detail=detail, fit=fit)
        is_whole = ending.is_whole or (ending.needs_control and parser.longest_page > 0)
        part.ending = self.facts.ending = replace(ending, url=self.last_url, is_whole=is_whole)

    def _may_hide_a_cap(self, stop: Stop, count: int, parser: AnswerParser, *, is_typed: bool) -> bool:
        """Whether an answer ends with no total, at a length that nothing has shown to be less than the site allows."""
        tally = self.tally
        if stop not in _ENDS_BY_ITSELF or self.options.discover or tally.said.total is not None:
            return False
        if tally.pages == 1:
            return parser.is_in_doubt(count, is_typed=is_typed)
        is_longest = all(len(part.results) <= count for part in self.progress.parts.values())
        return (
            is_longest and count >= FEWEST_IN_A_CAP and (tally.last_page == tally.longest_page or is_usual_cap(count))
        )

    def with_twins(self, answer: Answer) -> Answer:
        """Keep apart the records with no link that read as some on an earlier page do, such as two equal payments."""
        twins = self.progress.seen_in_this_pass(self.query, answer.results)
        is_repeated_or_grown = len(twins) in (len(answer.results), len(self.progress.parts[self.query].results))
        if is_repeated_or_grown or any(result.url for result in twins):
            return answer
        marked = (
            replace(each, content=f"{each.content} {self.page}") if each in twins else each for each in answer.results
        )
        return replace(answer, results=list(marked))

    def keep_in(self, visit: Visit) -> None:
        follow = Follow.PAGE if self.options.fetch else Follow.NO
        addresses = ((urls.address(result.url), result.title) for result in self.facts.results if result.url)
        visit.amend(
            facts=asdict(self.facts), links=[Link(url, "link", title, follow) for url, title in addresses if url]
        )
        visit.items = [StoredItem(json.dumps(item)) for item in self.items]  # the pipelines get them at the end

    def _give(self, result: SearchResult) -> None:
        known = self.progress.answers[self.query.whole]
        if known.add(result) and (self.progress.distinct.add(result) or not self.options.discover):
            place = {"query": self.query.name, "rank": len(known), "url": result.url}
            shown = {"title": result.title, "snippet": result.snippet, "page": self.page, "columns": result.columns}
            self.items.append(place | shown)
