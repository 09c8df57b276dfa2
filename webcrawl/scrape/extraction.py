"""Extract the records of one page, as the options ask."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from email.utils import parsedate_to_datetime

from webcrawl.messages.errors import PageError
from webcrawl.reading.elements import text_of
from webcrawl.reading.metadata import metadata_of
from webcrawl.reading.page import Page
from webcrawl.reading.records.columns import Template
from webcrawl.reading.records.listing import Listing, read_listing
from webcrawl.scrape import typed
from webcrawl.scrape.date_orders import PageOrders
from webcrawl.scrape.extractors import PATTERN_SECONDS
from webcrawl.scrape.fields import Fields, Record
from webcrawl.scrape.fragments import Fragment
from webcrawl.scrape.options import AUTO, ScrapeOptions
from webcrawl.scrape.shortfalls import Shortfall, Shortfalls


@dataclass
class Taken:
    records: list[Record] = field(default_factory=list)
    template: Template | None = None  # for the next page of the listing
    shortfalls: Shortfalls = field(default_factory=Shortfalls)
    date_orders: PageOrders = field(default_factory=PageOrders)


def fragment_of(page: Page, date_header: str, date_orders: PageOrders | None = None) -> Fragment:
    """Wrap a page in a fragment. Relative dates such as "yesterday" count from the response's Date header."""
    sent: datetime | None = None
    with suppress(ValueError):
        sent = parsedate_to_datetime(date_header).replace(tzinfo=None, minute=0, second=0)
    return Fragment(page, sent, date_orders)


def take(whole: Fragment, options: ScrapeOptions, known: Template | None = None, fields: Fields | None = None) -> Taken:
    """Extract a page's records. `fields`, if given, overrides the options. Raises PageError."""
    taken, extraction = Taken(template=known, date_orders=whole.date_orders), fields or options.extraction
    try:
        if options.records:
            css = None if options.records == AUTO else options.records
            if whole.page.is_html and (listing := read_listing(whole.page, css, known)):
                taken.records, taken.template = [entry.values for entry in listing.entries], listing.template
                note_left_out(listing, whole.page, taken.shortfalls)
        elif isinstance(extraction, Fields):
            taken.records = extraction.records(whole, taken.shortfalls)
        else:
            taken.records = [{"value": value} for value in extraction.matches(whole)]
    except TimeoutError:
        raise PageError(f"the regex took more than {PATTERN_SECONDS} s on this page") from None
    return taken


def note_left_out(listing: Listing, page: Page, shortfalls: Shortfalls) -> None:
    if listing.doubtful:
        shortfalls.add(Shortfall.DOUBTFUL, "", page.url, map(text_of, listing.doubtful[:3]), len(listing.doubtful))
    if listing.other_list:
        shortfalls.add(Shortfall.OTHER_LIST, listing.other_list, page.url)


def mark_of(records: list[Record]) -> str:
    return hashlib.sha1(repr(records).encode(errors="replace")).hexdigest()


def with_metadata(records: list[Record], whole: Fragment) -> list[Record]:
    """Add the page's metadata to each record, without overwriting a column of the same name."""
    said = metadata_of(whole.page) if records else {}
    if said:
        said["published"] = typed.day(said["published"], whole.conventions)
    return [record | {name: value for name, value in said.items() if name not in record} for record in records]
