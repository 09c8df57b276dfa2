"""A query, or the rest of its pages, where only a browser gets them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from webcrawl.fetching.browser.paging import PagingStop, page_through, shown_in
from webcrawl.fetching.failures import SkippedError
from webcrawl.reading.page import Page
from webcrawl.search.browser import actions
from webcrawl.search.client import PageView, SearchClient
from webcrawl.search.collecting import ResultCollector
from webcrawl.search.forms.filling import FormError
from webcrawl.search.interface import QueryMethod, SearchInterface
from webcrawl.search.options import SearchOptions
from webcrawl.search.results.extraction import extract_results
from webcrawl.search.results.repeats import SearchResult
from webcrawl.search.results.scoring import reports_no_results
from webcrawl.web import urls
from webcrawl.web.reasons import Cause, Reason

if TYPE_CHECKING:
    from webcrawl.fetching.browser.tab import Tab


@dataclass
class BrowserSearch:
    options: SearchOptions
    client: SearchClient
    start: Page | None = None
    empty: Page | None = None

    async def probe(self, interface: SearchInterface, nonsense: str) -> None:
        """Learn what a page without results looks like."""
        async with self.client.open(interface.view) as tab:
            await self._ask(tab, interface, nonsense)
            self.empty = await shown_in(tab)

    async def search(self, interface: SearchInterface, collector: ResultCollector) -> None:
        """Raises FormError or FetchError."""
        async with self.client.open(interface.view) as tab:
            asking, results = await self._ask(tab, interface, collector.query)
            collector.facts.entrance = f"{asking.description}, in the browser"
            if not results and tab.relay.refused and not reports_no_results(await shown_in(tab)):
                raise SkippedError(Reason(Cause.BROWSER, f"the page's search asks for {tab.relay.refused}"))
            is_on_a_hit = any(result.url == tab.page.url for result in results)
            if collector.take(results) and not is_on_a_hit:
                await self._page_through(tab, collector)

    async def go_on(self, view: PageView, collector: ResultCollector) -> None:
        """From a page of results that came by plain HTTP."""
        async with self.client.open(view) as tab:
            await tab.settle()
            collector.take(await self._results(tab, collector.query))  # scripts may have loaded more at once
            await self._page_through(tab, collector)

    async def _ask(self, tab: "Tab", interface: SearchInterface, query: str) -> tuple[QueryMethod, list[SearchResult]]:
        shown = PageView(interface.view.response, (await actions.reveal_box(tab)).text)
        self.start = shown.page
        asking = SearchInterface(shown, interface.opensearch).asking(query, self.options, self.client)
        as_typed: list[SearchResult] = []
        tab.relay.refused = None
        if asking.box:
            await actions.type_query(tab, asking.box, query)
            as_typed = [] if asking.box.button or not self.empty else await self._results(tab, query)
            await actions.submit_query(tab, asking.box)
        elif asking.submission and asking.submission.method == "GET":
            await tab.patiently(tab.page.goto(asking.submission.url, wait_until="commit"))
            await tab.settle()
        else:
            raise FormError(f"a browser cannot send {asking.description}")
        if self.options.wait_for and self.empty and await tab.wait_for(self.options.wait_for):
            await tab.settle()
        if urls.address(tab.page.url) in {urls.address(result.url) for result in as_typed}:
            return asking, as_typed  # the results came while typing, and Enter opened the first
        lists = [shown.url, *(each.url for each in (self.empty, asking.submission) if each)]
        has_jumped = urls.split(tab.page.url).path not in {urls.split(url).path for url in lists}
        return asking, await self._results(tab, query, redirected=has_jumped) or as_typed

    async def _page_through(self, tab: "Tab", collector: ResultCollector) -> None:
        def take(page: Page) -> bool:
            selector = self.options.results
            return collector.take(
                extract_results(page, collector.query, start=self.start, empty=self.empty, selector=selector)
            )

        def wants_more() -> bool:
            return not collector.is_full and collector.page <= (self.options.max_pages or collector.page)

        end = await page_through(tab, take, selector=self.options.next, wants_more=wants_more)
        collector.facts.pagers += [f"{pager}, in the browser" for pager in end.pagers]
        if end.stop is PagingStop.FAILED:
            collector.facts.shortfall = f"the page asks for {end.detail}"
        elif end.stop is PagingStop.ENOUGH and not collector.is_full:
            collector.facts.shortfall = "the browser stopped at max_pages"

    async def _results(self, tab: "Tab", query: str, *, redirected: bool = False) -> list[SearchResult]:
        return extract_results(
            await shown_in(tab),
            query,
            start=self.start,
            empty=self.empty,
            redirected=redirected,
            selector=self.options.results,
        )
