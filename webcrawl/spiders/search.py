"""Get every result behind a site's search form."""

from collections.abc import AsyncIterator, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from scrapy.http import Response
from twisted.python.failure import Failure

from webcrawl.fetching import meta
from webcrawl.fetching.open_run import run_of
from webcrawl.fetching.plan import Plan
from webcrawl.items import NESTED_COLUMNS, Visit
from webcrawl.search.options import SearchOptions
from webcrawl.spiders.base import BaseSpider
from webcrawl.store.database import Store
from webcrawl.store.listing import ItemSource
from webcrawl.summary import Summary

# Every crawl imports this module, so the rest of the machinery is imported where it is used.
if TYPE_CHECKING:
    from webcrawl.search.searcher import Searcher

COLUMNS = ("query", "rank", "url", "title", "snippet", "page", NESTED_COLUMNS)


class SearchSpider(BaseSpider):
    """Find a site's search form, put a query to it, and give every result on every page."""

    name = "search"
    options_class = SearchOptions
    options: SearchOptions

    def __init__(self, name: str | None = None, **arguments: Any) -> None:
        super().__init__(name, **arguments)
        self._searchers: dict[str, Searcher] = {}

    def make_plan(self) -> Plan:
        plan = super().make_plan()
        return replace(
            plan,
            items=ItemSource.RESULTS,
            columns=(*COLUMNS, "text") if self.options.fetch else COLUMNS,
            keep=meta.Keep.TEXT,
            method=plan.method + self.options.queries_mark,
            default_feed="jsonl",
        )

    def parse(self, response: Response, **kwargs: Any) -> Any:
        """A start page begins a search. Any other is a result, fetched for its text, which is taken at the end."""
        visit = self.visit_of(response)
        if not visit.is_readable:
            return ()
        visit.amend(title=self.page_of(response).title)
        return self._begin(response, visit) if visit.job.start and run_of(self.crawler) else ()

    async def _begin(self, response: Response, visit: Visit) -> AsyncIterator[Any]:
        from webcrawl.search.client import PageView

        assert visit.download
        visit.download = replace(visit.download, etag=None, modified=None)  # the next run needs a fresh form
        source = response.meta.get(meta.SOURCE)
        start = PageView(source, response.text) if source else PageView(response)
        yield await self._searcher(visit.job.url).begin(start, visit)

    async def parse_answer(self, response: Response, **step: Any) -> Iterable[Any]:
        from webcrawl.search.progress import Step

        return [await self._searcher(step["start"]).read(response, self.visit_of(response), Step.read(step))]

    async def parse_failure(self, failure: Failure) -> Iterable[Any]:
        """A query that gets no answer does not hold up the next."""
        request = failure.request  # type: ignore[attr-defined]
        return await self.parse_answer(Response(request.url, 0, request=request), **request.cb_kwargs)

    def finish_crawl(self, store: Store, summary: Summary) -> None:
        from webcrawl.search.conclusion import conclude

        conclude(store, summary, self.options)

    def _searcher(self, start: str) -> "Searcher":
        from webcrawl.search.searcher import Searcher

        if start not in self._searchers:
            run = run_of(self.crawler)
            assert run
            self._searchers[start] = Searcher(self, self.options, run.store, start)
        return self._searchers[start]
