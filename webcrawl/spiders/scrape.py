"""Take content out of pages. A site's own spider is a subclass with a few attributes."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any

from scrapy import Request
from scrapy.http import Response

from webcrawl.errors import Exit
from webcrawl.exports.stored_items import fields_of, stored_item
from webcrawl.fetching import meta
from webcrawl.fetching.headers import header
from webcrawl.fetching.observing import TOO_LARGE_TO_PARSE
from webcrawl.fetching.plan import Plan, plan_of
from webcrawl.fetching.requests import CONTINUES, STORABLE
from webcrawl.items import Clicked, Visit
from webcrawl.options import path
from webcrawl.reading.page import Page
from webcrawl.reading.records.columns import Template
from webcrawl.scrape import paging
from webcrawl.scrape.clicking import Clicker, without_overlap
from webcrawl.scrape.details import RowJoiner
from webcrawl.scrape.examining import Examination, Examined, rows_of
from webcrawl.scrape.fields import DETAIL_LINK, Detail, Record
from webcrawl.scrape.fragments import Fragment
from webcrawl.scrape.options import WAYS, ScrapeOptions
from webcrawl.scrape.shortfalls import Shortfall, Shortfalls
from webcrawl.scrape.stored_starts import add_stored_pages
from webcrawl.scrape.taking import Taken, fragment_of, mark_of, take
from webcrawl.spiders.base import BaseSpider
from webcrawl.starts import read_text
from webcrawl.store import listing, scraped
from webcrawl.store.bodies import digest_of
from webcrawl.store.database import Store
from webcrawl.summary import Summary
from webcrawl.web import media, traps
from webcrawl.web.links import DETAIL, Follow, Link
from webcrawl.web.reasons import Outcome

NEEDS_RENDER = "nothing matched, and it looks as if scripts fill it; try render=auto"
MOST_EMPTY_PAGES = 10

# What a request for a listing's next page carries in its meta.
_TEMPLATE = "webcrawl_template"
_EMPTY_PAGES = "webcrawl_empty_pages"


class ScrapeSpider(BaseSpider):
    """Take content out of pages: records, fields, JSON, or what a selector matches; with none, the main content."""

    name = "scrape"
    options_class = ScrapeOptions
    options: ScrapeOptions
    reads_local_files = True
    reads_crawls = True
    examined_in = Examination.__module__

    def refine(self, item: dict[str, Any], response: Response) -> Any:
        """The hook for the odd case. Return the item, changed or not; None to drop it; or yield items and requests."""
        return item

    def option_defaults(self, declared: dict[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
        ways = (*WAYS, "fields", "records")
        if given.keys() & ways:  # another way to extract replaces the spider's own
            declared = {name: value for name, value in declared.items() if name not in (*ways, "each")}
        chosen = {**declared, **given}
        return {"depth": None, **declared} if chosen.get("follow") or chosen.get("pages") else declared

    def make_plan(self) -> Plan:
        plan, options = super().make_plan(), self.options
        self._start_notes = add_stored_pages(plan, wants_json=bool(options.json)) if plan.starts.crawls else []
        if plan.starts.crawls:  # all its pages are start pages already
            plan.options = replace(options, depth=0)
        elif options.follow and not options.allow:
            plan.options = replace(options, allow=options.follow + options.pages)
        self.makes_requests = bool(options.paginate or options.next)
        is_table = options.columns != ("url", "value")
        return replace(
            plan,
            keep=meta.Keep.TEXT,
            items=listing.ItemSource.RESULTS if self._detail else listing.ItemSource.ITEMS,
            columns=options.columns,
            date_columns=options.date_columns,
            has_all_columns=not options.records and type(self).refine is ScrapeSpider.refine,
            is_table=is_table,
            default_feed="jsonl" if is_table else "txt",
        )

    @property
    def clicker(self) -> Clicker | None:
        return Clicker(self.options) if self.options.paginate else None

    @property
    def _detail(self) -> Detail | None:
        return self.options.fields.detail if self.options.fields else None

    def arguments_for_workers(self) -> dict[str, str]:
        arguments = super().arguments_for_workers()
        if "fields" in arguments:
            arguments["fields"] = read_text(path(arguments["fields"]), "fields") + "\n"
        return arguments

    def parse(self, response: Response, **kwargs: Any) -> Iterable[Any]:
        visit = self.visit_of(response)
        if visit.download and visit.download.body is None and media.is_text(visit.download.content_type or ""):
            visit.download = replace(visit.download, note=TOO_LARGE_TO_PARSE)
        if not (self._detail and visit.job.variant == DETAIL):
            return super().parse(response, **kwargs)
        if visit.is_readable:
            taken, _, title, _ = self.examined(self.page_of(response), response)
            facts = {"detail": next(iter(taken.records), None), "shortfalls": taken.shortfalls.as_json()}
            visit.amend(title=title, facts=facts)
        return ()

    def examination(self, page: Page, response: Response) -> Examination | None:
        date = header(response.headers, "Date")
        if self._detail and self.visit_of(response).job.variant == DETAIL:
            return Examination(self.options, date, detail_fields=self._detail.fields)
        known = Template(**response.meta[_TEMPLATE]) if response.meta.get(_TEMPLATE) else None
        return Examination(self.options, date, known) if self._is_wanted(page) else None

    def _is_wanted(self, page: Page) -> bool:
        return not self.options.pages or any(pattern.search(page.url) for pattern in self.options.pages)

    def read(self, page: Page, response: Response) -> Iterator[Any]:
        options, visit = self.options, self.visit_of(response)
        if not media.is_text(page.media_type) and not (options.json and page.media_type in media.VAGUE):
            return
        whole, is_wanted = fragment_of(page, header(response.headers, "Date")), self._is_wanted(page)
        taken, rows, _, needs_browser = self.examined(page, response) or Examined(Taken(), [])
        mark = mark_of(taken.records) if taken.records and page.is_html else digest_of(response.body)
        if mark == response.meta.get(CONTINUES):
            return  # past its last page, a listing may show that page for ever
        if is_wanted and not taken.records:
            self._note_no_record(page, response, taken.shortfalls, needs_browser=needs_browser)
        facts: dict[str, Any] = {}
        following = None
        if clicked := response.meta.get(meta.CLICKED):
            facts["clicked"] = clicked  # for a run that is offline
            rows.extend(self._clicked_rows(clicked, taken, response) if is_wanted and options.paginate else ())
        else:
            following = self._next_page(whole, response, taken, mark, is_wanted=is_wanted)
        if found := taken.shortfalls.as_json():
            facts["shortfalls"] = found
        outputs = self._refined(rows, response)
        if self._detail:
            facts["rows"] = []
            outputs = self._keep_rows(outputs, visit, facts["rows"])
        visit.amend(facts=facts or None)
        yield from outputs
        yield from filter(None, [following])

    def _clicked_rows(self, clicked: Clicked, first: Taken, response: Response) -> Iterator[Record]:
        if clicked.trouble:
            first.shortfalls.add(Shortfall.UNFOLLOWED, clicked.trouble, response.url)
        elif clicked.note:
            self.visit_of(response).amend(note=clicked.note)
        before = first
        for url, markup in clicked.pages:
            whole = fragment_of(Page.of_html(markup, url), header(response.headers, "Date"))
            taken = take(whole, self.options, before.template)
            first.shortfalls.add_stored(taken.shortfalls.as_json())
            yield from rows_of(without_overlap(before.records, taken.records), whole, self.options)
            before = taken

    def _refined(self, rows: list[Record], response: Response) -> Iterator[Any]:
        for row in rows:
            refined = self.refine(row, response)
            yield from refined if isinstance(refined, Iterator | list) else [refined]

    def _keep_rows(self, outputs: Iterable[Any], visit: Visit, rows: list[Record]) -> Iterator[Request]:
        """Rows wait in the store for their detail pages, which are links of the page like any other."""
        links: dict[str, Link] = {}
        for output in filter(None, outputs):
            if isinstance(output, Request):
                yield output
                continue
            rows.append(row := fields_of(stored_item(output)))
            if url := row.get(DETAIL_LINK):
                row[DETAIL_LINK] = url = traps.without_noise(url) if self.options.traps == "skip" else url
                links[url] = Link(url, follow=Follow.NEXT, variant=DETAIL)
        plain = (link for link in (visit.reading.links if visit.reading else ()) if link.url not in links)
        visit.amend(links=[*plain, *links.values()])

    def _note_no_record(self, page: Page, response: Response, shortfalls: Shortfalls, *, needs_browser: bool) -> None:
        options, visit = self.options, self.visit_of(response)
        if needs_browser and meta.SOURCE not in response.meta:
            visit.amend(note=NEEDS_RENDER)
        # A page that is only on the way to others need not have any.
        is_expected = options.pages or (visit.job.start and options.depth == 0 and not self._is_of_whole_crawl)
        for name in options.fields.required_names if options.fields and is_expected else ():
            shortfalls.add(Shortfall.NO_RECORD, name, page.url)

    @property
    def _is_of_whole_crawl(self) -> bool:
        return bool(plan_of(self.crawler).starts.crawls)

    def _next_page(
        self, whole: Fragment, response: Response, taken: Taken, mark: str, *, is_wanted: bool
    ) -> Request | None:
        empty_pages = 0 if taken.records or not is_wanted else response.meta.get(_EMPTY_PAGES, 0) + 1
        marks = {CONTINUES: mark, STORABLE: True, "verbatim_url": True, _EMPTY_PAGES: empty_pages}
        marks[_TEMPLATE] = taken.template and asdict(taken.template)
        if self.options.next:
            following = paging.next_by_path(whole, self.options.next, marks, taken.shortfalls)
            if following and empty_pages >= MOST_EMPTY_PAGES:
                taken.shortfalls.add(Shortfall.UNFOLLOWED, f"{empty_pages} pages in a row had nothing", whole.page.url)
                return None
            return following
        if not self.options.paginate or (empty_pages and CONTINUES in response.meta):
            return None
        if isinstance(found := paging.next_by_markup(whole, response, marks), str):
            self.visit_of(response).amend(note=found)
            return None
        return found

    @cached_property
    def _joiner(self) -> RowJoiner | None:
        return RowJoiner(self._detail) if self._detail else None

    def early_results(self, store: Store) -> Iterable[Record]:
        return self._joiner.ready_rows(store) if self._joiner else ()

    def finish_crawl(self, store: Store, summary: Summary) -> None:
        if self.options.depth == 0 or self._is_of_whole_crawl:  # no link was meant to be followed
            summary.reasons = [each for each in summary.reasons if each.outcome != Outcome.OUTSIDE]
        summary.notes += self._start_notes
        shortfalls = Shortfalls()
        for facts in scraped.facts_of_pages(store):
            shortfalls.add_stored(facts.get("shortfalls", ()))
        if self._joiner:
            self._joiner.finish(store)
            shortfalls.add_stored(self._joiner.shortfalls.as_json())
        shortfalls.report(summary)
        if summary.status is Exit.COMPLETE and next(listing.items(store), None) is None:
            if required := ", ".join(self.options.fields.required_names if self.options.fields else ()):
                summary.conclude(Exit.PROBLEMS, f"nothing matched, so a required field is missing: {required}")
            else:
                summary.conclude(Exit.COMPLETE, "complete, but nothing matched")
