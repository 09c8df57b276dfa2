"""`webcrawl suggest`: a fields file for a page's records."""

import sys

from webcrawl.commands.flags import add_flags, given, with_bare_switches
from webcrawl.commands.one_page import FETCHING_OPTIONS, OnePageSpider, run_and_forget
from webcrawl.commands.parser import Parser
from webcrawl.crawl.summary import Summary
from webcrawl.exports.feeds import standard_output
from webcrawl.exports.preview import drawn
from webcrawl.messages.errors import Exit, PageError, WebcrawlError, harmless
from webcrawl.messages.words import counted
from webcrawl.reading.needs_browser import needs_browser
from webcrawl.reading.page import Page
from webcrawl.scrape.fields_file import read_fields
from webcrawl.scrape.fragments import Fragment
from webcrawl.scrape.options import AUTO, ScrapeOptions
from webcrawl.scrape.shortfalls import Shortfalls
from webcrawl.scrape.suggestion import fields_file_for
from webcrawl.store import pages
from webcrawl.store.database import Store

ROWS_SHOWN = 5


class SuggestSpider(OnePageSpider, built_in=True):
    name = "suggest"
    options_class = ScrapeOptions
    options: ScrapeOptions
    reads_local_files = True

    def _finish_run(self, store: Store, summary: Summary) -> None:
        if not (stored := pages.first_fetched(store)):
            raise WebcrawlError(summary.failure or summary.headline)
        if not (page := pages.read(store, stored, root=self._this_crawl.plan.starts.root_of(stored.url))):
            raise WebcrawlError(
                f"{stored.url} is not a page that can be read: it is {stored.content_type}, or too large"
            )
        try:
            self._show(page)
        except PageError as error:
            raise WebcrawlError(f"{page.url}: {error}") from None

    def _show(self, page: Page) -> None:
        shortfalls = Shortfalls()
        text = fields_file_for(page, None if self.options.records == AUTO else self.options.records, shortfalls)
        if not text:
            is_shell = page.is_html and self.options.render == "never" and needs_browser(page.document)
            advice = "try --render auto" if is_shell else "--records CSS names them"
            raise WebcrawlError(f"found no table or repeated block on {page.url}; {advice}")
        fields = read_fields(text)
        records = fields.records(Fragment(page))
        with standard_output() as out:
            out.write(text.encode())
        table = drawn(list(fields.extractors), [list(record.values()) for record in records[:ROWS_SHOWN]])
        advice = "Save the fields in a file, and give it to scrape with --fields."
        print(f"\n{table}{counted(len(records), 'row')}. {advice}", file=sys.stderr)
        for gap in shortfalls.gaps():
            print(f"  {harmless(self._this_crawl.plan.secrets.shown(str(gap)))}", file=sys.stderr)


def main(words: list[str]) -> Exit:
    table = [row for row in ScrapeOptions.table() if row.name in (*FETCHING_OPTIONS, "records")]
    about = "Print a fields file for a page's records, and show the first rows on standard error."
    parser = Parser(prog="webcrawl suggest", usage="%(prog)s URL [options]", description=about)
    parser.add_argument("starts", nargs=1, metavar="URL")
    add_flags(parser, table, "options of scrape")
    parsed = parser.parse_args(with_bare_switches(words, table))
    return run_and_forget(SuggestSpider, given(parsed, table))
