"""Take content out of pages. A site's own spider is a subclass with a few attributes."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from scrapy import Request
from scrapy.http import Response

from webcrawl.errors import Exit, PageError
from webcrawl.fetching import meta
from webcrawl.fetching.plan import Plan
from webcrawl.fetching.requests import CONTINUES, STORABLE
from webcrawl.items import Visit
from webcrawl.options import path
from webcrawl.reading.needs_browser import needs_browser
from webcrawl.reading.page import Page
from webcrawl.reading.paging.link_header import next_in_header
from webcrawl.scrape.extractors import PATTERN_SECONDS, Fragment
from webcrawl.scrape.fields import Fields
from webcrawl.scrape.options import WAYS, ScrapeOptions
from webcrawl.spiders.base import BaseSpider
from webcrawl.starts import read_text
from webcrawl.store import listing
from webcrawl.store.bodies import digest_of
from webcrawl.store.database import Store
from webcrawl.summary import Summary
from webcrawl.web import media
from webcrawl.web.reasons import Outcome

NEEDS_RENDER = "nothing matched, and it looks as if scripts fill it; try render=auto"


class ScrapeSpider(BaseSpider):
    """Take content out of pages: between markers, by pattern or by selector; with none, the main content."""

    name = "scrape"
    options_class = ScrapeOptions
    options: ScrapeOptions
    reads_local_files = True

    def refine(self, item: dict[str, Any], response: Response) -> Any:
        """The hook for the odd case. Return the item, changed or not; None to drop it; or yield items and requests."""
        return item

    def option_defaults(self, declared: dict[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
        if given.keys() & {*WAYS, "fields"}:  # another way to extract replaces the spider's own
            declared = {name: value for name, value in declared.items() if name not in (*WAYS, "fields", "each")}
        chosen = {**declared, **given}
        return {"depth": None, **declared} if chosen.get("follow") or chosen.get("pages") else declared

    def make_plan(self) -> Plan:
        plan, options, extraction = super().make_plan(), self.options, self.options.extraction
        if options.follow and not options.allow:
            plan.options = replace(options, allow=options.follow + options.pages)
        if isinstance(extraction, Fields):
            return replace(plan, keep=meta.Keep.TEXT, columns=("url", *extraction.extractors), default_feed="jsonl")
        return replace(plan, keep=meta.Keep.TEXT, columns=("url", "value"), default_feed="txt")

    def arguments_for_workers(self) -> dict[str, str]:
        arguments = super().arguments_for_workers()
        if "fields" in arguments:
            arguments["fields"] = read_text(path(arguments["fields"]), "fields") + "\n"
        return arguments

    def read(self, page: Page, response: Response) -> Iterator[Any]:
        if not media.is_text(page.media_type):
            return
        is_wanted = not self.options.pages or any(pattern.search(page.url) for pattern in self.options.pages)
        visit = self.visit_of(response)
        is_shell = is_wanted and page.is_html and meta.SOURCE not in response.meta
        records = self._records(page) if is_wanted else []
        mark = hashlib.sha1(repr(records).encode(errors="replace")).hexdigest() if records else digest_of(response.body)
        if mark == response.meta.get(CONTINUES):
            return  # past its last page, a listing may show that page for ever
        if not records and is_shell and needs_browser(page.document):
            visit.amend(note=NEEDS_RENDER)
        for record in records:
            refined = self.refine({"url": page.url, **record}, response)
            yield from refined if isinstance(refined, Iterator | list) else [refined]
        if self.options.paginate and (records or not is_wanted or CONTINUES not in response.meta):
            yield from self._next_page(page, response, mark, visit)

    def _records(self, page: Page) -> list[dict[str, Any]]:
        extraction = self.options.extraction
        try:
            if isinstance(extraction, Fields):
                return list(extraction.records(Fragment(page)))
            return [{"value": value} for value in extraction.values(Fragment(page))]
        except TimeoutError:
            raise PageError(f"the regex took more than {PATTERN_SECONDS} s on this page") from None

    def _next_page(self, page: Page, response: Response, mark: str, visit: Visit) -> Iterable[Request]:
        from webcrawl.reading.paging.next_step import next_step

        step = next_step(page) if page.is_html else None
        marks = {CONTINUES: mark, STORABLE: True, "verbatim_url": True}
        if named := next_in_header(response.headers.getlist("Link"), page.url):
            yield Request(named, meta=marks)
        elif step and step.url:
            yield Request(step.url.partition("#")[0], meta=marks)
        elif step and (sent := step.submission):
            yield Request(sent.url, method=sent.method, headers=dict(sent.headers), body=sent.body, meta=marks)
        elif step:
            visit.amend(note="only a script leads to its next page, and paginate does not click")

    def finish_crawl(self, store: Store, summary: Summary) -> None:
        if self.options.depth == 0:  # no link was meant to be followed
            summary.reasons = [each for each in summary.reasons if each.outcome != Outcome.OUTSIDE]
        if summary.status is Exit.COMPLETE and next(listing.items(store), None) is None:
            summary.conclude(Exit.COMPLETE, "complete, but nothing matched")
