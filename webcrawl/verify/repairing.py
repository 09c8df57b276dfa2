"""Inside a mirror's crawl: open its pages, fetch what they ask for and lack, and again until they ask for no more."""

import asyncio
from collections.abc import Callable
from contextlib import AbstractContextManager

from scrapy import Request
from scrapy.crawler import Crawler

from webcrawl.fetching.browser.relay import check_rules, own_headers
from webcrawl.fetching.failures import FetchError
from webcrawl.fetching.observing import script_answer
from webcrawl.fetching.open_run import OpenRun
from webcrawl.fetching.redirects import fetch_landing
from webcrawl.reading.page import MAX_PARSE_SIZE
from webcrawl.store import answers, guesses, pages, served
from webcrawl.store.frontier import Frontier
from webcrawl.verify.findings import Findings
from webcrawl.verify.inspector import Inspection, Wanted, inspector_for
from webcrawl.web import reasons, urls
from webcrawl.web.served import ServedAddresses

MOST_ROUNDS = 60  # each press of "load more" takes one
MOST_FOR_A_PAGE = 2000


class Repair:
    def __init__(
        self, crawler: Crawler, run: OpenRun, serve: Callable[[], AbstractContextManager[ServedAddresses]]
    ) -> None:
        self._crawler, self._store, self._frontier, self._serve = crawler, run.store, run.frontier, serve
        self.findings = Findings(run.store, run.frontier.rules.scope)
        self.fetched = 0
        self._has_answer: dict[Wanted, bool] = {}  # all that was tried

    async def run(self, waiting: list[str]) -> None:
        """Raises WebcrawlError or StoppedError."""
        launch = self._crawler.settings.getdict("PLAYWRIGHT_LAUNCH_OPTIONS")
        for rounds_left in reversed(range(MOST_ROUNDS)):
            self._store.commit()
            lacking = await self._inspect(waiting, launch)
            known = set(self._has_answer)
            for seen in lacking if rounds_left else ():
                await self._ask_for_missing(seen)
            await until_fetched(self._frontier)
            gained = {each for each in self._has_answer.keys() - known if self._is_stored(each)}
            self.fetched += len(gained)
            for seen in lacking:
                self.findings.add(seen)  # the store can now say why some are missing
            if not (waiting := [seen.url for seen in lacking if not gained.isdisjoint(seen.missing)]):
                return

    async def _inspect(self, waiting: list[str], launch: dict[str, object]) -> list[Inspection]:
        lacking: list[Inspection] = []

        def report(seen: Inspection) -> None:
            (lacking.append if seen.missing else self.findings.add)(seen)

        with self._serve() as addresses:
            async with inspector_for(addresses, launch) as inspector:
                await inspector.inspect(waiting, report, home=served.home_url(self._store))
        return lacking

    def _is_stored(self, wanted: Wanted) -> bool:
        return self._has_answer[wanted] or (not wanted.is_data and served.at_url(self._store, wanted.url) is not None)

    async def _ask_for_missing(self, seen: Inspection) -> None:
        page = pages.by_url(self._store, seen.url)
        assert page
        missing = list(seen.missing)[:MOST_FOR_A_PAGE]
        data = [each for each in missing if each.is_data and each not in self._has_answer]
        for wanted in data:
            self._has_answer[wanted] = await self._fetch_data(page, wanted, seen.missing[wanted])
        if any(map(self._has_answer.get, data)):
            return  # what it asked for without its data may be nonsense, and it is opened again
        for wanted in (each for each in missing if not each.is_data):
            self._has_answer.setdefault(wanted, False)  # the crawl takes it as any asset, and reads it for more
            guesses.add_need(self._store, page.id, wanted.url)
            guesses.add_link(self._store, page.id, wanted.url)
        self._frontier.spread_from(page.id)

    async def _fetch_data(self, page: pages.StoredPage, wanted: Wanted, headers: dict[str, str]) -> bool:
        origin = urls.split(page.url).origin
        headers = own_headers(headers) | {"referer": page.url if wanted.url.startswith(f"{origin}/") else f"{origin}/"}
        headers |= {"origin": origin} if wanted.method != "GET" or not wanted.url.startswith(f"{origin}/") else {}
        marks = {
            "verbatim_url": True,
            "download_maxsize": MAX_PARSE_SIZE,
            "max_retry_times": int(wanted.method == "GET"),
        }
        request = Request(wanted.url, None, wanted.method, headers, wanted.body, meta=marks)
        try:
            response = await fetch_landing(
                self._crawler, request, check=lambda each: check_rules(self._frontier.rules, each.url)
            )
            if (reason := reasons.for_status(response.status)).retry:
                raise FetchError(reason)
        except FetchError as error:
            self.findings.refusals[wanted.url] = str(error)
            return False
        answers.add(self._store, page.id, script_answer(wanted.url, request, response))
        return True


async def until_fetched(frontier: Frontier) -> None:
    while frontier.pending:
        await asyncio.sleep(0.05)
