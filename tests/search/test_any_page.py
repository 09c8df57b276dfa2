"""Whatever a page holds, the guesses end, and give only addresses on the web."""

from hypothesis import given
from hypothesis import strategies as st

from webcrawl.reading.page import Page
from webcrawl.reading.paging.next_step import next_step
from webcrawl.reading.selectors import select
from webcrawl.search.forms.alternatives import opensearch_submission, script_search_box, search_links
from webcrawl.search.forms.filled_form import FormError, fill_search_form
from webcrawl.search.results.extraction import extract_results

URL = "https://site.example/find?q=otter"
PIECES = [
    *("<form>", "<form method=post action='javascript:x'>", "</form>", "<input name=q>", "<input type=search>"),
    *("<select name=s>", "<option>", "<button>", "<textarea>", "<meta charset=rot13>", "<base href='file:///'>"),
    *("<a href=?p=2>", "<a href='http://[x'>", "<a href=/doc/1>", "<a href=mailto:a>", "</a>", "<o:p>", "<!--"),
    *("<ul class=results>", "<li>", "<h3>", "<table><tr><td>", "<dt>", "<br>", "</html>", "<?xml?>", "{}"),
    *("Next", "Search", "otter", "1", " 2 ", "²", "\x00", "\x0b", "\ud800", "<!-- a -->"),
]
pages = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=30).map("".join)


@given(pages, st.text(max_size=5))
def test_only_web_addresses_come_out(html, query):
    urls = [
        *search_links(Page.of_html(html, URL)),
        *(result.url for result in extract_results(Page.of_html(html, URL), query, redirected=True) if result.url),
    ]
    step = next_step(Page.of_html(html, URL))
    submissions = [opensearch_submission(html, URL, query), step and step.submission]
    try:
        submissions.append(fill_search_form(Page.of_html(html, URL), query).submission)
    except FormError as error:
        assert "form" in str(error)
    urls += [found.url for found in (step, *submissions) if found and found.url]
    assert all(url.startswith(("http://", "https://")) for url in urls)


@given(pages)
def test_a_box_is_found_by_its_selector(html):
    html = "<div><input type=search></div>" + html
    box = script_search_box(Page.of_html(html, URL))
    assert [element.tag for element in select(Page.of_html(html, URL), box.field)] == ["input"]
