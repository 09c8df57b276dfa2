"""What `scrape` works out from one page, beyond its links. It needs nothing of the crawl's process."""

from dataclasses import dataclass
from typing import NamedTuple

from webcrawl.reading.needs_browser import needs_browser
from webcrawl.reading.page import Page
from webcrawl.reading.records.columns import Template
from webcrawl.reading.result import Reading
from webcrawl.scrape.fields import Fields, Record
from webcrawl.scrape.fragments import Fragment
from webcrawl.scrape.options import ScrapeOptions
from webcrawl.scrape.taking import Taken, fragment_of, take, with_metadata


class Examined(NamedTuple):
    taken: Taken
    rows: list[Record]
    title: str | None = None
    needs_browser: bool = False  # it gave nothing, and looks as if scripts fill it


@dataclass(frozen=True)
class Examination:
    options: ScrapeOptions
    date_header: str
    known: Template | None = None  # from the listing's page before
    detail_fields: Fields | None = None

    def __call__(self, page: Page, reading: Reading) -> Examined:
        whole = fragment_of(page, self.date_header)
        taken = take(whole, self.options, self.known, self.detail_fields)
        if self.detail_fields:
            return Examined(taken, [], page.title)
        is_blank = not taken.records and page.is_html and needs_browser(page.document)
        return Examined(taken, rows_of(taken.records, whole, self.options), needs_browser=is_blank)


def rows_of(records: list[Record], whole: Fragment, options: ScrapeOptions) -> list[Record]:
    records = with_metadata(records, whole) if options.metadata else records
    return [{"url": whole.page.url, **record} for record in records]
