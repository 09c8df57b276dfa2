"""A query, or the rest of its pages, where only a browser gets them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from webcrawl.fetching.failures import SkippedError
from webcrawl.search import browsing
from webcrawl.search.client import Client, View
from webcrawl.search.entrance import Asking, Entrance
from webcrawl.search.filling import FormError
from webcrawl.search.harvest import Harvest
from webcrawl.search.judge import Baseline
from webcrawl.search.options import SearchOptions
from webcrawl.search.repeats import Result
from webcrawl.search.results import extract_results, says_nothing_was_found
from webcrawl.web import urls
from webcrawl.web.reasons import Cause, Reason

if TYPE_CHECKING:
    from webcrawl.fetching.browser.tab import Tab


@dataclass
class BrowserSearch:
    options: SearchOptions
    client: Client
    start: Baseline | None = None
    empty: Baseline | None = None

    async def probe(self, entrance: Entrance, nonsense: str) -> None:
        """Learn what a page without results looks like."""
        async with self.client.open(entrance.view) as tab:
            await self._ask(tab, entrance, nonsense)
            self.empty = Baseline(await tab.html(), tab.page.url)

    async def search(self, entrance: Entrance, harvest: Harvest) -> None:
        """Raises FormError or FetchError."""
        async with self.client.open(entrance.view) as tab:
            asking, results = await self._ask(tab, entrance, harvest.query)
            harvest.findings.entrance = f"{asking.description}, in the browser"
            if not results and tab.relay.refused and not says_nothing_was_found(await tab.html(), tab.page.url):
                raise SkippedError(Reason(Cause.BROWSER, f"the page's search asks for {tab.relay.refused}"))
            is_on_a_hit = any(result.url == tab.page.url for result in results)
            if harvest.take(results) and not is_on_a_hit:
                await self._page_through(tab, harvest)

    async def go_on(self, view: View, harvest: Harvest) -> None:
        """From a page of results that came by plain HTTP."""
        async with self.client.open(view) as tab:
            await tab.settle()
            harvest.take(await self._results(tab, harvest.query))  # scripts may have loaded more at once
            await self._page_through(tab, harvest)

    async def _ask(self, tab: "Tab", entrance: Entrance, query: str) -> tuple[Asking, list[Result]]:
        shown = View(entrance.view.response, await browsing.reveal_box(tab))
        self.start = shown.baseline
        asking = Entrance(shown, entrance.opensearch).asking(query, self.options, self.client)
        as_typed: list[Result] = []
        tab.relay.refused = None
        if asking.box:
            await browsing.type_query(tab, asking.box, query)
            as_typed = [] if asking.box.button or not self.empty else await self._results(tab, query)
            await browsing.submit_query(tab, asking.box)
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

    async def _page_through(self, tab: "Tab", harvest: Harvest) -> None:
        while not harvest.is_full:
            if self.options.max_pages and harvest.page > self.options.max_pages:
                harvest.findings.shortfall = "the browser stopped at max_pages"
                return
            tab.relay.refused = None
            pager = await browsing.press_next(tab, await tab.html(), self.options.next)
            if not (pager and harvest.take(await self._results(tab, harvest.query))):
                pager = browsing.SCROLLING
                await browsing.scroll_on(tab)
                if not harvest.take(await self._results(tab, harvest.query)):
                    break
            if (description := f"{pager}, in the browser") not in harvest.findings.pagers:
                harvest.findings.pagers.append(description)
        if tab.relay.refused and not harvest.is_full:
            harvest.findings.shortfall = f"the page asks for {tab.relay.refused}"

    async def _results(self, tab: "Tab", query: str, *, redirected: bool = False) -> list[Result]:
        return extract_results(
            await tab.html(),
            tab.page.url,
            query,
            start=self.start,
            empty=self.empty,
            redirected=redirected,
            selector=self.options.results,
        )
