"""One site's way in, and what has been learnt about it. None of this is stored: a resumed search learns it again."""

from contextlib import suppress
from dataclasses import replace

from webcrawl.fetching.failures import FetchError
from webcrawl.reading.forms.submission import Submission
from webcrawl.reading.page import Page
from webcrawl.search.browser.signs import awaits_scripts, has_scripts, text_shown
from webcrawl.search.client import PageView, SearchClient
from webcrawl.search.forms.filling import FormError
from webcrawl.search.interface import USE_RENDER, QueryMethod, SearchInterface, find_interface
from webcrawl.search.options import SearchOptions
from webcrawl.search.results.extraction import extract_results
from webcrawl.search.results.repeats import SearchResult
from webcrawl.search.results.scoring import reports_no_results
from webcrawl.web import reasons
from webcrawl.web.reasons import Cause, Reason

NONSENSE = "xqzvkwjp"


class SearchedSite:
    def __init__(
        self, start: PageView, interface: SearchInterface, options: SearchOptions, client: SearchClient
    ) -> None:
        self.start, self.interface = start, interface
        self.empty: Page | None = None
        self.answers_plainly = False  # plain HTTP has given results
        self.longest_whole_list = 0  # that scrolling did not lengthen
        self._options, self._client = options, client
        self._is_form_used = False
        asking = interface.asking("", options, client)
        self.description, self._is_scripted = asking.description, asking.is_scripted
        self.needs_browser = options.render == "always" or not asking.submission

    @classmethod
    async def enter(
        cls, start: PageView, options: SearchOptions, client: SearchClient, *, probes: bool
    ) -> "SearchedSite":
        """Raises FormError or FetchError."""
        site = cls(start, await find_interface(start, options, client), options, client)
        if probes and not site.needs_browser and not options.results:
            with suppress(FetchError):
                await site._probe()
        return site

    async def asking(self, query: str) -> QueryMethod:
        """With the form fetched again if its token is spent. Raises FormError or FetchError."""
        asking = self.interface.asking(query, self._options, self._client)
        if asking.has_token and self._is_form_used and self.interface.view.rendered is None:
            view = await self._client.fetch(Submission("GET", self.interface.view.url))
            if (status := view.response.status) != 200:
                raise FetchError(
                    Reason(
                        Cause.HTTP_STATUS, f"the page with the form answers {reasons.for_status(status)}", retry=True
                    )
                )
            self.interface = replace(self.interface, view=view)
            asking = self.interface.asking(query, self._options, self._client)
        self._is_form_used = True
        return asking

    def results_on(self, view: PageView, query: str, *, is_first: bool, redirected: bool) -> list[SearchResult]:
        if not view.page.is_html:
            return []
        return extract_results(
            view.page,
            query,
            start=self.interface.view.page,
            empty=self.empty,
            redirected=redirected and is_first,
            is_first=is_first,
            selector=self._options.results,
        )

    def found_nothing(self, view: PageView, query: str) -> bool:
        """Whether a page says so, in words that are known or in those that the site has for nonsense."""
        if reports_no_results(view.page):
            return True
        if not self.empty:
            return False
        usual = text_shown(self.empty).replace(NONSENSE, query)
        return _letters(text_shown(view.page)) == _letters(usual)

    def wants_browser(self, view: PageView, query: str, *, is_refused: bool) -> bool:
        """Whether to try one, after a first page with no results. Raises FormError if it must be and may not."""
        if self.answers_plainly:
            return False
        form_page = self.interface.view.page
        is_needed = self._is_scripted if is_refused else awaits_scripts(view.page, form_page)
        if self._options.render == "never":
            if is_needed:
                raise FormError(f"{self.description} gives no results without scripts; {USE_RENDER}")
            return False
        is_in_doubt = self._is_scripted or is_refused or not reports_no_results(view.page)
        return is_needed or (is_in_doubt and (has_scripts(form_page) or has_scripts(view.page)))

    async def _probe(self) -> None:
        """Learn what a page without results looks like."""
        submission = (await self.asking(NONSENSE)).submission
        assert submission
        view = await self._client.fetch(submission, self.interface.view.url)
        if view.response.status in (200, 404):
            self.empty = view.page


def _letters(text: str) -> str:
    """Without digits, as a page may show the time or how long the search took."""
    return "".join(filter(str.isalpha, text.lower()))
