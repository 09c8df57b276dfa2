"""Telling a page's search results from everything else on it."""

from collections.abc import Iterable

from webcrawl.reading.elements import Element, Page, text_of
from webcrawl.search.hidden_links import page_with_plain_links
from webcrawl.search.judge import Baseline, Judge, reports_no_results
from webcrawl.search.layout import HEADINGS, read_link
from webcrawl.search.query import Query
from webcrawl.search.records import Record
from webcrawl.search.repeats import Result, with_likenesses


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
) -> list[Result]:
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
    judge = Judge(page, Query(query), start, empty)
    if redirected and judge.is_the_hit_itself():
        return [_page_as_result(page, page.url)]
    records = judge.best_records()
    if is_first and judge.shows_the_hit_in_place(records):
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


def _page_as_result(page: Page, url: str) -> Result:
    def first_text(*paths: str) -> str:
        return next(filter(None, (text_of(node) for path in paths for node in page.root.iterfind(path))), "")

    title = first_text(".//main//h1", ".//article//h1", ".//h1", ".//title")
    return Result(title, url, first_text(".//main//p", ".//article//p", ".//p"))


def _results(page: Page, records: Iterable[Record]) -> list[Result]:
    by_url: dict[str, Result] = {}
    for record in records:
        by_url.setdefault(record.link.url, Result(record.title, record.link.url, record.snippet))
    return with_likenesses(list(by_url.values()), page.url)
