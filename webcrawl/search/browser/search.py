"""Run a query, or page through its remaining results, in a browser."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from webcrawl.fetching.browser.paging import DataWatch, PagingStop, page_through, shown_in
from webcrawl.fetching.failures import FetchError, SkippedError
from webcrawl.reading.forms.submission import Submission
from webcrawl.reading.paging.last_page import shows_last_page
from webcrawl.reading.paging.next_step import next_step
from webcrawl.search.answers import Answer, AnswerParser, error_page
from webcrawl.search.browser import actions
from webcrawl.search.client import PageView, SearchClient
from webcrawl.search.collector import ResultCollector
from webcrawl.search.evidence.endings import Stop, Stopped
from webcrawl.search.forms.errors import FormError
from webcrawl.search.forms.terms import TermsError, agreement_on
from webcrawl.search.interface import QueryMethod, SearchInterface
from webcrawl.search.options import SearchOptions
from webcrawl.search.queries.query import Query
from webcrawl.web import urls
from webcrawl.web.reasons import Cause, Reason

if TYPE_CHECKING:
    from webcrawl.fetching.browser.tab import Tab


@dataclass
class BrowserSearch:
    options: SearchOptions
    client: SearchClient
    parser: AnswerParser

    async def probe(self, interface: SearchInterface, nonsense: Query) -> None:
        """Learn what a page without results looks like."""
        async with self.client.open(interface.view) as tab:
            await self._ask(tab, interface, nonsense)
            self.parser.learn_empty(await shown_in(tab))

    async def search(self, interface: SearchInterface, collector: ResultCollector) -> None:
        """Run the collector's query and collect all its pages. Raises FormError or FetchError."""
        async with self.client.open(interface.view) as tab:
            watch = DataWatch(tab)
            method, answer = await self._ask(tab, interface, collector.query, watch)
            collector.facts.entrance = f"{method.description}, in the browser"
            if not answer.results:
                stopped = self._why_empty(tab, answer, collector.query, watch)
                collector.take(answer)
            elif collector.take(answer) and [result.url for result in answer.results] == [tab.page.url]:
                stopped = Stopped(Stop.THE_HIT)
            elif any(result.url == tab.page.url for result in answer.results):
                stopped = (
                    Stopped(Stop.BLOCKED, "Enter opened the first result")
                    if next_step(answer.page)
                    else Stopped(Stop.NO_WAY_ON)
                )
            else:
                stopped = await self._page_through(tab, collector)
        send_test_query = partial(self._send_test_query, interface)
        await collector.end(stopped.stop, self.parser, send_test_query, detail=stopped.detail, is_typed=True)

    async def go_on(self, view: PageView, collector: ResultCollector) -> Stopped:
        """Continue paging in the browser from a result page that was fetched by plain HTTP."""
        async with self.client.open(view) as tab:
            await tab.settle()
            collector.take(self.parser.read(await shown_in(tab), collector.query))  # scripts may have loaded more
            return await self._page_through(tab, collector)

    def _why_empty(self, tab: "Tab", answer: Answer, query: Query, watch: DataWatch) -> Stopped:
        """Classify an empty result page, or raise. A script whose request failed often shows "no results" too."""
        if tab.relay.refused:
            raise SkippedError(Reason(Cause.BROWSER, f"the page's search asks for {tab.relay.refused}"))
        if error := watch.failure or self.parser.error_on(answer, query):
            raise FetchError(error_page(error))
        stop = self.parser.why_empty(answer, query)
        if stop is not Stop.SAYS_NONE and not self.options.accept and agreement_on(answer.page):
            raise TermsError(answer.page.url)
        return Stopped(stop)

    async def _send_test_query(self, interface: SearchInterface, query: Query) -> None:
        """Run a test query to learn the site's page size and cap. Its results are not exported."""
        with suppress(FormError, FetchError):
            interface = replace(interface, view=await self.client.fetch(Submission("GET", interface.view.url)))
            async with self.client.open(interface.view) as tab:
                _, answer = await self._ask(tab, interface, query)
                if answer.results and next_step(answer.page, selector=self.options.next):
                    self.parser.page_size = len(answer.results) + answer.repeats

    async def _ask(
        self, tab: "Tab", interface: SearchInterface, query: Query, watch: DataWatch | None = None
    ) -> tuple[QueryMethod, Answer]:
        shown = PageView(interface.view.response, (await actions.reveal_box(tab, accept=self.options.accept)).text)
        self.parser.start, empty = shown.page, self.parser.empty
        method = SearchInterface(shown, interface.opensearch).method_for(query, self.options, self.client)
        as_typed = None
        if watch:
            watch.reset()
        if method.box:
            await actions.type_query(tab, method.box, query.words)
            as_typed = self.parser.read(await shown_in(tab), query) if empty and not method.box.button else None
            await actions.submit_query(tab, method.box)
        elif method.submission and method.submission.method == "GET":
            await tab.patiently(
                tab.page.goto(method.submission.url, referer=_referer(tab, method.submission), wait_until="commit")
            )
            await tab.settle()
        else:
            raise FormError(f"a browser cannot send {method.description}")
        if self.options.wait_for and empty and await tab.wait_for(self.options.wait_for):
            await tab.settle()
        if as_typed and urls.address(tab.page.url) in {urls.address(result.url or "") for result in as_typed.results}:
            return method, as_typed  # the results came while typing, and Enter opened the first
        lists = [shown.url, *(each.url for each in (empty, method.submission) if each)]
        has_jumped = urls.split(tab.page.url).path not in {urls.split(url).path for url in lists}
        answer = self.parser.read(await shown_in(tab), query, redirected=has_jumped)
        if self.options.accept and not answer.results and await actions.agree(tab, answer.page):
            answer = self.parser.read(await shown_in(tab), query)
        return method, as_typed if as_typed and as_typed.results and not answer.results else answer

    async def _page_through(self, tab: "Tab", collector: ResultCollector) -> Stopped:
        def wants_more() -> bool:
            return not collector.is_full and collector.page <= (self.options.max_pages or collector.page)

        end = await page_through(
            tab,
            lambda page: collector.take(self.parser.read(page, collector.query)),
            selector=self.options.next,
            wants_more=wants_more,
        )
        collector.facts.pagers += [f"{pager}, in the browser" for pager in end.pagers]
        last = self.parser.read(await shown_in(tab), collector.query)
        if end.stop is PagingStop.ENOUGH:
            return Stopped(Stop.MAX_PAGES)
        if end.stop is PagingStop.FAILED:
            return Stopped(Stop.BLOCKED, f"the page asks for {end.detail}")
        if error := self.parser.error_on(last, collector.query):
            return Stopped(Stop.BLOCKED, str(error_page(error)))
        if shows_last_page(last.page):
            return Stopped(Stop.MARKED_LAST)
        if end.stop is PagingStop.STUCK:
            return Stopped(Stop.NOTHING_NEW)
        # the page did request more results, not just unrelated data
        has_asked = end.stop is PagingStop.NOTHING_MORE and (end.pagers or end.detail)
        return Stopped(Stop.NOTHING_MORE if has_asked else Stop.NO_WAY_ON)


def _referer(tab: "Tab", submission: Submission) -> str:
    """The Referer that the form would send. It also shows the relay that the page itself makes this request."""
    origin = urls.split(tab.page.url).origin
    return tab.page.url.partition("#")[0] if urls.split(submission.url).origin == origin else f"{origin}/"
