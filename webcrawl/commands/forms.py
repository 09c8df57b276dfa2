"""`webcrawl forms`: a page's forms, with the labels and choices that `search` can set. Nothing is submitted."""

from collections.abc import Iterable
from typing import Any

from scrapy.http import Response

from webcrawl.commands.flags import add_flags, given, with_bare_switches
from webcrawl.commands.one_page import FETCHING_OPTIONS, OnePageSpider, run_and_forget
from webcrawl.commands.parser import Parser
from webcrawl.crawl.summary import Summary
from webcrawl.crawl.visit import Visit
from webcrawl.exports.feeds import standard_output
from webcrawl.messages.errors import Exit, WebcrawlError, harmless
from webcrawl.options.table import Options
from webcrawl.reading.page import Page
from webcrawl.search.forms.description import described_forms
from webcrawl.store import pages
from webcrawl.store.database import Store


class FormsSpider(OnePageSpider, built_in=True):
    name = "forms"
    _lines: list[str] | None = None

    def _outputs_of_page(self, page: Page, examined: None, visit: Visit, response: Response) -> Iterable[Any]:
        if page.is_html:
            self._lines = list(described_forms(page, is_rendered=self.options.render == "always"))
        return ()

    def _finish_run(self, store: Store, summary: Summary) -> None:
        if self._lines is None:
            stored = pages.first_fetched(store)
            raise WebcrawlError(f"{stored.url} is not an HTML page" if stored else summary.failure or summary.headline)
        with standard_output() as out:
            out.writelines(f"{harmless(line)}\n".encode() for line in self._lines)


def main(words: list[str]) -> Exit:
    table = [row for row in Options.table() if row.name in FETCHING_OPTIONS]
    description = "Show a page's forms, with their labels and choices. Nothing is submitted."
    parser = Parser(prog="webcrawl forms", usage="%(prog)s URL [options]", description=description)
    parser.add_argument("starts", nargs=1, metavar="URL")
    add_flags(parser, table, "fetching")
    parsed = parser.parse_args(with_bare_switches(words, table))
    return run_and_forget(FormsSpider, given(parsed, table))
