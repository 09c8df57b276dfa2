"""Telling a page's search results from everything else on it."""

from collections.abc import Iterable

from webcrawl.reading.elements import Element, Page, text_of
from webcrawl.search.results.hidden_links import page_with_plain_links
from webcrawl.search.results.layout import HEADINGS, read_link
from webcrawl.search.results.mentions import QueryTerms
from webcrawl.search.results.records import Record
from webcrawl.search.results.repeats import SearchResult, with_likenesses
from webcrawl.search.results.scoring import Baseline, GroupScorer, reports_no_results


def extract_results(
    html: str,
    url: str,
    query: str,
    *,
    start: Baseline | None = None,
    empty: Baseline | None = None,
    redirected: bool = False,
    is_first: bool = False,
    selector: str | None = None,
) -> list[SearchResult]:
    """The results on a page, in rank order, each once.

    `start` is the page that had the form, and `empty` the answer to a query that finds nothing, which is much the
    stronger help. `redirected` says that submitting the form was redirected here, as in a jump to the only hit:
    that gives one result whose URL is `url`, and such a page has no next page. A page that `is_first` may be the
    only hit without a redirect.
    `selector` matches each result, or its link.
    """
    page = page_with_plain_links(html, url)
    if selector:
        return _results(page, filter(None, (_named_record(page, element) for element in page.select(selector))))
    scorer = GroupScorer(page, QueryTerms(query), start, empty)
    if redirected and scorer.is_the_hit_itself():
        return [_page_as_result(page, page.url)]
    records = scorer.best_records()
    if is_first and scorer.shows_the_hit_in_place(records):
        canonical = next((page.resolve(link.get("href", "")) for link in page.select("link[rel=canonical]")), None)
        return [_page_as_result(page, canonical or page.url)]
    return _results(page, records)


def says_nothing_was_found(html: str, url: str) -> bool:
    return reports_no_results(Page(html, url))


def _named_record(page: Page, element: Element) -> Record | None:
    candidates = [*(link for heading in element.iter(*HEADINGS) for link in heading.iter("a")), *element.iter("a")]
    links = (read_link(page, link) for link in (*candidates, *element.iterancestors("a")))
    link = next(filter(None, links), None)
    return Record(link, element) if link else None


def _page_as_result(page: Page, url: str) -> SearchResult:
    def first_text(*paths: str) -> str:
        return next(filter(None, (text_of(node) for path in paths for node in page.root.iterfind(path))), "")

    title = first_text(".//main//h1", ".//article//h1", ".//h1", ".//title")
    return SearchResult(title, url, first_text(".//main//p", ".//article//p", ".//p"))


def _results(page: Page, records: Iterable[Record]) -> list[SearchResult]:
    by_url: dict[str, SearchResult] = {}
    for record in records:
        by_url.setdefault(record.link.url, SearchResult(record.title, record.link.url, record.snippet))
    return with_likenesses(list(by_url.values()), page.url)
