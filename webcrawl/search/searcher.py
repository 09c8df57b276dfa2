"""Put queries to one site, one page after another, as a site may keep the current search in its session."""

import secrets
from dataclasses import asdict, replace
from typing import TYPE_CHECKING

from scrapy import Request, Spider
from scrapy.http import Response

from webcrawl.fetching.failures import FetchError
from webcrawl.fetching.redirects import TOO_MANY_REDIRECTS, redirected
from webcrawl.fetching.requests import CONTINUES, STORABLE
from webcrawl.fetching.visits import visits_of
from webcrawl.items import Visit
from webcrawl.reading.forms.submission import Submission
from webcrawl.reading.paging.link_header import next_in_header
from webcrawl.reading.paging.next_step import NextStep, next_step
from webcrawl.reading.references.markup import Role
from webcrawl.search.browser import signs
from webcrawl.search.client import MOST_HOPS, PageView, SearchClient, request_for
from webcrawl.search.collecting import ResultCollector
from webcrawl.search.forms.filling import FormError
from webcrawl.search.interface import USE_RENDER
from webcrawl.search.options import SearchOptions
from webcrawl.search.progress import SearchProgress, Step, StepFacts
from webcrawl.search.queries.choosing import QueryChooser
from webcrawl.search.results.mentions import QueryTerms
from webcrawl.search.results.repeats import SearchResult
from webcrawl.search.results.scoring import reports_no_results
from webcrawl.search.site import NONSENSE, SearchedSite
from webcrawl.store.database import Store
from webcrawl.web import urls
from webcrawl.web.links import Follow
from webcrawl.web.reasons import Cause, Outcome, Reason

if TYPE_CHECKING:
    from webcrawl.search.browser.searching import BrowserSearch

SESSION_ENDED = Reason(Cause.OTHER, "asked for in a session that has ended, so its query was put again")
BROWSER_INSTEAD = Reason(Cause.OTHER, "plain HTTP gave no results, so the browser was used")
UNRECOGNISED = "no results were recognised, nor word that there are none: the results option can name them"
FEWEST_ON_A_FULL_PAGE = 3

_PROCESS = secrets.token_hex(8)


class Searcher:
    """Each answer leads to at most one request: for the next page, or else the next query."""

    def __init__(self, spider: Spider, options: SearchOptions, store: Store, start: str) -> None:
        self._spider, self._options, self._start = spider, options, start
        self._client, self._visits = SearchClient(spider.crawler), visits_of(spider.crawler)
        self._progress = SearchProgress(store, start)
        self._chooser = QueryChooser(options, self._progress, self._client)
        self._site: SearchedSite | None = None
        self._browser: BrowserSearch | None = None

    async def begin(self, start: PageView, visit: Visit) -> Request | None:
        facts, request = StepFacts(), None
        try:
            await self._enter(start)
            request = await self._next_query()
        except FormError as error:
            facts.obstacle = str(error)
        except FetchError as error:
            visit.fail(error.reason)
        self._client.check_running()
        visit.amend(facts=asdict(facts))
        return request

    async def read(self, response: Response, visit: Visit, step: Step) -> Request | None:
        """Give the visit its results, and return the request that follows. A status of 0 stands for no answer."""
        collector = ResultCollector(step.query, step.page, self._progress, self._chooser, self._options)
        visit.requests, request = [], None
        try:
            if visit.outcome is Outcome.REDIRECTED and (onward := self._follow_redirect(response, visit, step)):
                return onward
            site = self._site or await self._enter()
            if step.in_browser:
                await self._search_in_browser(site, PageView(response), collector)
            elif response.status and visit.outcome is not Outcome.SKIPPED:
                request = await self._read_page(site, PageView(response), visit, step, collector)
        except FormError as error:
            collector.facts.obstacle = str(error)
            visit.accept()  # or the store would not keep the obstacle
        except FetchError as error:
            visit.fail(error.reason)
        if not request and not collector.facts.obstacle and self._site:
            try:
                request = await self._next_query()
            except (FormError, FetchError) as error:
                visit.fail(Reason(Cause.OTHER, f"the next query cannot be put: {error}", retry=True))
        self._client.check_running()
        collector.keep_in(visit)
        return request

    async def _enter(self, start: PageView | None = None) -> SearchedSite:
        start = start or await self._client.fetch(Submission("GET", self._start))
        if start.response.status != 200:
            raise FetchError(Reason(Cause.OTHER, f"the start page answers HTTP {start.response.status}", retry=True))
        self._site = await SearchedSite.enter(start, self._options, self._client, probes=self._chooser.affords_probe)
        return self._site

    async def _next_query(self) -> Request | None:
        assert self._site
        query = await self._chooser.next_query(self._site.start)
        return await self._ask(self._site, query) if query else None

    async def _ask(self, site: SearchedSite, query: str) -> Request:
        submission = None if site.needs_browser else (await site.asking(query)).submission
        step = Step(self._start, query, self._progress.begin(query), in_browser=submission is None)
        form_page = site.interface.view.url
        return self._request(submission or Submission("GET", form_page), form_page, step)

    def _request(self, submission: Submission, referrer: str, step: Step) -> Request:
        request = request_for(submission, referrer)
        request.meta.update({CONTINUES: True, STORABLE: True})
        names_query = any(map(QueryTerms(step.query).carriers, (request.url, "?" + request.body.decode("latin-1"))))
        step = replace(step, process=_PROCESS, needs_session=self._client.has_cookies and not names_query)
        # The same address may answer each query differently, so none is a duplicate.
        return request.replace(
            callback=self._spider.parse_answer,  # type: ignore[attr-defined]
            errback=self._spider.parse_failure,  # type: ignore[attr-defined]
            cb_kwargs=asdict(step),
            dont_filter=True,
        )

    def _follow_redirect(self, response: Response, visit: Visit, step: Step) -> Request | None:
        """Here and not in the middleware, where one that is refused would end every later query too."""
        sent = response.request
        assert sent
        asked = redirected(sent, response)
        assert asked
        content_type = asked.headers.get("Content-Type")
        headers = (("Content-Type", content_type.decode()),) if content_type else ()
        following = Submission(asked.method, asked.url, headers, asked.body)
        if reason := TOO_MANY_REDIRECTS if step.hops >= MOST_HOPS else self._client.refusal(following.url):
            visit.skip(Reason(reason.cause, f"redirects to {following.url}: {reason}"))
            return None
        onward = self._request(following, sent.url, replace(step, hops=step.hops + 1))
        onward.cb_kwargs["process"] = step.process
        self._visits.announce(onward, sent, Follow.REDIRECT)
        return onward

    async def _read_page(
        self, site: SearchedSite, view: PageView, visit: Visit, step: Step, collector: ResultCollector
    ) -> Request | None:
        is_first, is_stale = step.page == 1, step.process != _PROCESS
        if visit.status == 404 and (not is_first or reports_no_results(view.page)):
            visit.accept()  # the site's way to say that there is no more
        is_had = visit.status is not None and visit.status < 300
        results = site.results_on(view, step.query, is_first=is_first, redirected=step.hops > 0) if is_had else []
        if is_stale and (step.needs_session or not (visit.retry or self._progress.has_new(step.query, results))):
            visit.skip(SESSION_ENDED)
            return await self._ask(site, step.query)
        if not results and is_had and step.hops < MOST_HOPS and (onward := self._refresh_of(view)):
            return self._request(Submission("GET", onward), view.url, replace(step, hops=step.hops + 1))
        is_refused = visit.outcome is not Outcome.FETCHED
        if is_first and not results and not visit.retry:
            if site.wants_browser(view, step.query, is_refused=is_refused):
                site.needs_browser = True
                visit.skip(BROWSER_INSTEAD)
                return await self._ask(site, step.query)
            if not site.found_nothing(view, step.query):
                may_help = self._options.render == "never" and signs.has_scripts(view.page)
                collector.facts.shortfall = UNRECOGNISED + f"; if scripts put them there, {USE_RENDER}" * may_help
        if is_refused:
            return None
        visit.amend(title=view.page.title)
        collector.facts.entrance = site.description
        site.answers_plainly |= bool(results)
        is_the_hit = [result.url for result in results] in ([view.url], [view.page.canonical])
        if not collector.take(results) or collector.is_full or is_the_hit:
            return None
        return await self._next_page(site, view, step, collector, results)

    def _refresh_of(self, view: PageView) -> str | None:
        """Where a "please wait" page sends its visitor."""
        refreshes = (each.url for each in view.page.references() if each.role is Role.REFRESH and each.url != view.url)
        return next(
            (url for url in refreshes if url.startswith(urls.WEB_SCHEMES) and not self._client.refusal(url)), None
        )

    async def _next_page(
        self, site: SearchedSite, view: PageView, step: Step, collector: ResultCollector, results: list[SearchResult]
    ) -> Request | None:
        onward = next_step(view.page, selector=self._options.next)
        if not self._options.next and (named := next_in_header(view.response.headers.getlist("Link"), view.url)):
            onward = NextStep("Link header", url=named)
        may_render = self._options.render != "never"
        if onward and not (onward.click and may_render) and (onward.url or onward.submission):
            submission = onward.submission or Submission("GET", onward.url or "")
            if reason := self._client.refusal(submission.url):
                collector.facts.shortfall = f"the next page, {submission.url}, is left alone: {reason}"
                return None
            collector.facts.pagers.append(onward.description)
            return self._request(submission, view.url, replace(step, page=step.page + 1, hops=0))
        is_long = len(results) >= FEWEST_ON_A_FULL_PAGE and len(results) > site.longest_whole_list
        may_scroll = step.page == 1 and is_long and signs.has_scripts(view.page)
        if may_render and (onward or may_scroll):
            await self._in_browser(site).go_on(view, collector)
            site.longest_whole_list = max(site.longest_whole_list, len(results) * (collector.page == 2))
        elif onward:
            collector.facts.shortfall = f"only a script leads to the next page; {USE_RENDER}"
        elif may_scroll and signs.loads_on_scroll(view.page):
            collector.facts.shortfall = f"the page seems to load more as it is scrolled; {USE_RENDER}"
        return None

    async def _search_in_browser(self, site: SearchedSite, view: PageView, collector: ResultCollector) -> None:
        if view.response.status != 200:
            return
        site.needs_browser = True
        self._progress.begin(collector.query)
        interface, browser = replace(site.interface, view=view), self._in_browser(site)
        if not browser.empty and self._chooser.affords_probe:
            await browser.probe(interface, NONSENSE)
            interface = replace(interface, view=await self._client.fetch(Submission("GET", view.url)))  # a fresh token
        await browser.search(interface, collector)

    def _in_browser(self, site: SearchedSite) -> "BrowserSearch":
        from webcrawl.search.browser.searching import BrowserSearch

        if not site.needs_browser:
            return BrowserSearch(self._options, self._client, site.interface.view.page, site.empty)
        self._browser = self._browser or BrowserSearch(self._options, self._client)
        return self._browser
