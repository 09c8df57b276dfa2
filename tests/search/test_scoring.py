"""Each kind of evidence, on a page where it alone decides whether a group of links is the results."""

import pytest

from webcrawl.reading.page import Page
from webcrawl.search.results.extraction import extract_results

SITE = "https://site.example"
LINK = "<a href=/doc/{n}>Report {n}</a>"


def group(each, count=8, around="<ul>{}</ul>"):
    return around.format("".join(each.format(n=n) for n in range(count)))


def count_found(html, **others):
    pages = {name: Page.of_html(other, f"{SITE}/{name}") for name, other in others.items()}
    return len(extract_results(Page.of_html(html, f"{SITE}/find?q=otter"), "otter", **pages).results)


PLAIN = group(f"<li>{LINK}")
TITLED = group(f"<li><h3>{LINK}</h3>")
IN_MAIN = "<main><ul>{}</ul></main>"
ROW = f"<tr><td>{LINK}<td>1999"
ABOUT_OTTERS = "<li><a href=/doc/{n}>Otter {n}</a>"

# The page that has results, how many, and a page that differs only in the evidence and has none.
EVIDENCE = {
    "the query in the record": (group(f"<li>{LINK} An otter."), 8, group(f"<li>{LINK} A mink.")),
    "the query in the title": ("<li><a href=/doc/1>Otter</a>", 1, "<li><a href=/doc/1>Report</a> otter"),
    "many records": (TITLED, 8, group(f"<li><h3>{LINK}</h3>", 2)),
    "a place named for results": (f"<div id=results>{PLAIN}</div>", 8, f"<div id=other>{PLAIN}</div>"),
    "titles in headings": (TITLED, 8, PLAIN),
    "rows under column headings": (
        group(ROW, around="<table><tr><th>Title<th>Year{}</table>"),
        8,
        group(ROW, around="<table>{}</table>"),
    ),
    "titles of several words": (
        "<li><a href=/doc/1>A report</a> otter",
        1,
        "<li><a href=/doc/1>Report</a> otter",
    ),
    "snippets": (
        group(f"<li>{LINK} What the river has been doing.", around=IN_MAIN),
        8,
        group(f"<li>{LINK} New.", around=IN_MAIN),
    ),
    "pictures that lead to the same place": (
        group(f"<li><a href=/doc/{{n}}><img src={{n}}.png></a>{LINK}"),
        8,
        group(f"<li><img src={{n}}.png>{LINK}"),
    ),
    "not all worded alike": (group("<li><a href=/doc/{n}>Otter{n}</a>"), 8, group("<li><a href=/doc/{n}>Otter</a>")),
    "not searches themselves": (group(ABOUT_OTTERS), 8, group("<li><a href=/find?q=otter+{n}>Otter {n}</a>")),
    "not adverts": (group(ABOUT_OTTERS), 8, group(ABOUT_OTTERS, around="<ul class=sponsored>{}</ul>")),
    "not authors": (TITLED, 8, TITLED.replace("/doc/", "/author/")),
    "not in a sentence": (
        "<p><a href=/doc/1>The otter</a> is here.",
        1,
        "<p>You can create <a href=/doc/1>The otter</a>",
    ),
    "not a bare list in a sidebar": (
        group("<li><h3><a href=/doc/{n}>Otter {n}</a></h3>A swimmer.", around="<aside><ul>{}</ul></aside>"),
        8,
        group("<li><h3><a href=/doc/{n}>Otter {n}</a></h3>", around="<aside><ul>{}</ul></aside>"),
    ),
}


@pytest.mark.parametrize("name", EVIDENCE)
def test_evidence_on_the_page(name):
    with_it, count, without_it = EVIDENCE[name]
    assert (count_found(with_it), count_found(without_it)) == (count, 0)


def test_links_that_the_start_page_has_too():
    assert (count_found(TITLED, start="<p>Welcome"), count_found(TITLED, start=TITLED)) == (8, 0)


def test_links_that_a_query_for_nonsense_brings_too():
    assert (count_found(TITLED, empty="<p>Sorry"), count_found(TITLED, empty=TITLED)) == (8, 0)


def test_the_first_link_of_a_record_is_its_title():
    html = group(f"<li>{LINK} <span><a href=/copy/{{n}}>An otter {{n}}</a></span> otter")
    results = extract_results(Page.of_html(html, f"{SITE}/find?q=otter"), "otter").results
    assert [result.url for result in results] == [f"{SITE}/doc/{n}" for n in range(8)]
