"""Every record is a result, with or without a link, and has its columns."""

import pytest

from webcrawl.reading.page import Page
from webcrawl.search.results.extraction import extract_results

SITE = "https://site.example"
FRAME = "<nav><a href=/>Home</a></nav><main><table><tr><th>Fee<th>Price<tr><td>Copy<td>3</table>{}</main>"
EMPTY = Page.of_html(FRAME.format("<p>No records match.</p>"), f"{SITE}/find?q=xqzvkwjp")
NAMES = ["Otter Ltd", "Otter plc", "Otter & Co"]


def results(content):
    return extract_results(Page.of_html(FRAME.format(content), f"{SITE}/find?q=otter"), "otter", empty=EMPTY).results


def each(template):
    return "".join(template.format(name=name, n=n) for n, name in enumerate(NAMES))


@pytest.mark.parametrize(
    "content",
    [
        "<table><tr><th>Name<th>Number" + each("<tr class=r{n}><td>{name}<td>R{n}") + "<tr><td colspan=2>1 2</table>",
        "<div role=grid><div role=row><b role=columnheader>Name</b><b role=columnheader>Number</b></div>"
        + each("<div role=row><i role=gridcell>{name}</i><i role=gridcell>R{n}</i></div>")
        + "</div>",
        each("<dl><dt>Name<dd>{name}<dt>Number<dd>R{n}</dl>"),
        each("<div class=card><p><b>Name:</b> {name}<p><b>Number:</b> R{n}</div>"),
    ],
)
def test_records_without_links(content):
    expected = [(None, name, {"Name": name, "Number": f"R{n}"}) for n, name in enumerate(NAMES)]
    assert [(result.url, result.title, result.columns) for result in results(content)] == expected


def test_a_row_without_a_link_among_those_with_one():
    rows = each("<tr><td><a href=/firm/{n}>{name}</a><td>Kent") + "<tr><td>Otter Trust<td>Devon"
    assert [result.url for result in results(f"<table><tr><th>Name<th>County{rows}</table>")] == [
        *(f"{SITE}/firm/{n}" for n in range(3)),
        None,
    ]


def test_cards_of_any_style_are_all_taken():
    card = "<div class={}><h3><a href=/firm/{}>{}</a></h3><p>In Kent</p></div>"
    cards = [
        card.format(*each) for each in zip("abaa", range(4), ["Otter A", "Lutra", "Otter B", "Otter C"], strict=True)
    ]
    assert [result.url for result in results("".join(cards))] == [f"{SITE}/firm/{n}" for n in range(4)]


def test_rows_that_share_a_link_or_all_their_text_are_still_several():
    shared = each("<tr><td><a href=/case/1>Otter v. Heron</a><td>Filing {n}")
    assert len(results(f"<table><tr><th>Case<th>Entry{shared}</table>")) == 3
    assert len(results(f"<table><tr><th>Name<th>County{'<tr><td>Otter<td>Kent' * 2}</table>")) == 2


@pytest.mark.parametrize(
    "content",
    [
        "<p>No records match.</p>",
        "<table><tr><th>Name<th>County<tr><td>No records found<td></table>",
        '<p>Create the page "<a href="/index.php?title=Otter&action=edit">Otter</a>" on this wiki!</p>',
        '<p>Did you mean <a href="/find?q=otters">otters</a>?</p>',
    ],
)
def test_what_is_no_record(content):
    assert results(content) == []
