"""Telling a page's search results from everything else on it."""

from collections.abc import Iterable

from webcrawl.reading.elements import Element, text_of
from webcrawl.reading.page import Page
from webcrawl.search.results.hidden_links import PlainLinks
from webcrawl.search.results.layout import HEADINGS, read_link
from webcrawl.search.results.mentions import QueryTerms
from webcrawl.search.results.records import Record
from webcrawl.search.results.repeats import SearchResult, with_likenesses
from webcrawl.search.results.scoring import GroupScorer


def extract_results(
    page: Page,
    query: str,
    *,
    start: Page | None = None,
    empty: Page | None = None,
    redirected: bool = False,
    is_first: bool = False,
    selector: str | None = None,
) -> list[SearchResult]:
    """The results on a page, in rank order, each once.

    `start` is the page that had the form, and `empty` the answer to a query that finds nothing, which is much the
    stronger help. `redirected` says that submitting the form was redirected here, as in a jump to the only hit:
    that gives one result whose URL is the page's, and such a page has no next page. A page that `is_first` may be the
    only hit without a redirect.
    `selector` matches each result, or its link.
    """
    linked = PlainLinks(page)
    page = linked.page
    if selector:
        return _results(page, filter(None, (_named_record(page, element) for element in linked.select(selector))))
    scorer = GroupScorer(page, QueryTerms(query), start, empty)
    if redirected and scorer.is_the_hit_itself():
        return [_page_as_result(page, page.url)]
    records = scorer.best_records()
    if is_first and scorer.shows_the_hit_in_place(records):
        return [_page_as_result(page, _own_address(page))]
    return _results(page, records)


def _own_address(page: Page) -> str:
    link = page.document.select_one("link[rel=canonical]")
    return (link and page.web_url(link.attr("href") or "")) or page.url


def _named_record(page: Page, element: Element) -> Record | None:
    candidates = [*(link for heading in element.iter(*HEADINGS) for link in heading.iter("a")), *element.iter("a")]
    links = (read_link(page, link) for link in (*candidates, *element.iterancestors("a")))
    link = next(filter(None, links), None)
    return Record(link, element) if link else None


def _page_as_result(page: Page, url: str) -> SearchResult:
    def first_text(*paths: str) -> str:
        return next(filter(None, (text_of(node) for path in paths for node in page.tree.iterfind(path))), "")

    title = first_text(".//main//h1", ".//article//h1", ".//h1", ".//title")
    return SearchResult(title, url, first_text(".//main//p", ".//article//p", ".//p"))


def _results(page: Page, records: Iterable[Record]) -> list[SearchResult]:
    by_url: dict[str, SearchResult] = {}
    for record in records:
        by_url.setdefault(record.link.url, SearchResult(record.title, record.link.url, record.snippet))
    return with_likenesses(list(by_url.values()), page.url)
