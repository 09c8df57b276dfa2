"""Take content out of pages. A site's own spider is a subclass with a few attributes."""

import hashlib
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from scrapy import Request
from scrapy.http import Response

from webcrawl import values
from webcrawl.errors import Exit, OptionError, PageError
from webcrawl.fetching import meta
from webcrawl.fetching.plan import Plan
from webcrawl.fetching.requests import CONTINUES, STORABLE
from webcrawl.items import Visit
from webcrawl.options import CONTENT, EXTENT, Options, option, path
from webcrawl.reading.needs_browser import needs_browser
from webcrawl.reading.page import Page
from webcrawl.scrape.extractors import FORMATS, PATTERN_SECONDS, Extractor, Fragment, MainContent
from webcrawl.scrape.fields import Fields, extractor, repeated
from webcrawl.spiders.base import BaseSpider
from webcrawl.starts import read_text
from webcrawl.store import listing
from webcrawl.store.database import Store
from webcrawl.summary import Summary
from webcrawl.web import media
from webcrawl.web.reasons import Outcome

NEEDS_RENDER = "nothing matched, and it looks as if scripts fill it; try render=auto"

_WAYS = ("begin", "end", "regex", "css", "xpath")


def _read_fields(value: Any) -> Fields:
    if isinstance(value, Mapping):
        return Fields.of(value)
    # A worker is sent the file's text, as it has no such file.
    text = value if "\n" in str(value) else read_text(path(value), "fields")
    try:
        return Fields.of_document(tomllib.loads(re.sub("\r\n?", "\n", text)))
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"is not valid TOML: {error}") from None


@dataclass(frozen=True, kw_only=True)
class ScrapeOptions(Options):
    depth: int | None = option(
        "0", values.optional(values.count(0)), "Links from a start page; none is the whole site.", EXTENT
    )
    begin: str | None = option("", str, "Take the source that follows this literal marker, up to end.", CONTENT)
    end: str | None = option("", str, "The literal marker that ends what begin starts.", CONTENT)
    regex: str | None = option("", str, "Take the matches of this regular expression: group 1 if it has one.", CONTENT)
    css: str | None = option("", str, "Take what this CSS selector selects.", CONTENT)
    xpath: str | None = option("", str, "Take what this XPath selects.", CONTENT)
    format: str | None = option(
        "",
        values.choice(*FORMATS),
        "html (the source; usual for markers and regex), text (usual otherwise), markdown or url (made absolute).",
        CONTENT,
    )
    fields: Fields | None = option("", _read_fields, "A TOML file that names several columns to take.", CONTENT)
    each: Extractor | None = option(
        "", repeated, "With fields, a selector: one item for each of these elements.", CONTENT
    )
    paginate: bool = option("no", values.boolean, 'Follow "next page" links, at any depth.', CONTENT)
    follow: tuple[re.Pattern[str], ...] = option(
        "", values.patterns, "Follow the links that hold this regular expression, at any depth.", EXTENT
    )
    pages: tuple[re.Pattern[str], ...] = option(
        "", values.patterns, "Take content only from pages whose URL holds this regular expression.", CONTENT
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.each and not self.fields:
            raise OptionError("each goes with fields")
        if self.fields and self.format:
            raise OptionError("format does not go with fields: give each field its own")
        self.extraction  # noqa: B018 (a bad selector is named before any request)

    @cached_property
    def extraction(self) -> Fields | Extractor:
        way = {name: value for name in _WAYS if (value := getattr(self, name)) is not None}
        how = {"format": self.format} if self.format else {}
        if way and self.fields:
            raise OptionError(f"{min(way)} does not go with fields: give just one of them")
        try:
            if self.fields:
                return Fields.of(self.fields.extractors, self.each or self.fields.each)
            return extractor(way | how) if way else MainContent(format=self.format or "text")
        except ValueError as error:
            raise OptionError(str(error)) from None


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
        if given.keys() & {*_WAYS, "fields"}:  # another way to extract replaces the spider's own
            declared = {name: value for name, value in declared.items() if name not in (*_WAYS, "fields", "each")}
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
        visit = response.meta[meta.VISIT]
        is_shell = is_wanted and page.is_html and visit.rendered is None
        records = self._records(page) if is_wanted else []
        mark = hashlib.sha1(repr(records).encode(errors="replace")).hexdigest() if records else visit.digest
        if mark == response.meta.get(CONTINUES):
            return  # past its last page, a listing may show that page for ever
        if not records and is_shell and needs_browser(self.page_of(visit).document):
            visit.note = NEEDS_RENDER
        for record in records:
            refined = self.refine({"url": page.url, **record}, response)
            yield from refined if isinstance(refined, Iterator | list) else [refined]
        if self.options.paginate and page.is_html and (records or not is_wanted or CONTINUES not in response.meta):
            yield from self._next_page(page, mark, visit)

    def _records(self, page: Page) -> list[dict[str, Any]]:
        extraction = self.options.extraction
        try:
            if isinstance(extraction, Fields):
                return list(extraction.records(Fragment(page)))
            return [{"value": value} for value in extraction.values(Fragment(page))]
        except TimeoutError:
            raise PageError(f"the regex took more than {PATTERN_SECONDS} s on this page") from None

    def _next_page(self, page: Page, mark: str, visit: Visit) -> Iterable[Request]:
        from webcrawl.reading.paging.next_step import next_step

        step = next_step(page)
        marks = {CONTINUES: mark, STORABLE: True, "verbatim_url": True}
        if step and step.url:
            yield Request(step.url.partition("#")[0], meta=marks)
        elif step and (sent := step.submission):
            yield Request(sent.url, method=sent.method, headers=dict(sent.headers), body=sent.body, meta=marks)
        elif step:
            visit.note = "only a script leads to its next page, and paginate does not click"

    def finish_crawl(self, store: Store, summary: Summary) -> None:
        if self.options.depth == 0:  # no link was meant to be followed
            summary.reasons = [each for each in summary.reasons if each.outcome != Outcome.OUTSIDE]
        if summary.status is Exit.COMPLETE and next(listing.items(store), None) is None:
            summary.conclude(Exit.COMPLETE, "complete, but nothing matched")
