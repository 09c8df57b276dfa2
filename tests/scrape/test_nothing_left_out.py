"""`records` takes every record and all of its words, or says what it left out."""

import pytest

from tests.support.sites import html
from webcrawl.reading.page import Page
from webcrawl.reading.records.listing import read_listing
from webcrawl.scrape.fields_file import read_fields
from webcrawl.scrape.fragments import Fragment
from webcrawl.scrape.shortfalls import Shortfalls
from webcrawl.scrape.suggestion.automatic import fields_file_for


def page(markup):
    return Page.of_html(markup, "http://h.test/shop")


def rows(markup):
    return [entry.values for entry in read_listing(page(markup)).entries]


def card(n, named="class=card", heading="h3", more=""):
    return f"<div {named}><{heading}><a href=/item/{n}>Item {n}</a></{heading}><b class=cost>{n} kr</b>{more}</div>"


REST = card(2) + card(3) + card(4)
WITH_AN_ODD_ONE = {
    "another class": f"<div>{card(1, 'class=offer')}{REST}</div>",
    "a wrapper": f"<div><div class=glow>{card(1)}</div>{REST}</div>",
    "above the list": f"<section class=top>{card(1, 'class=big', 'h2')}</section><div>{REST}</div>",
    "a featured aside": f"<aside id=featured>{card(1, '')}</aside><div>{REST}</div>",
    "a class of furniture": f"<div>{card(1, 'class=' + repr('card tag-widget'))}{REST}</div>",
    "folded away": f"<div>{card(1, 'class=card hidden')}{REST}</div>",
}


@pytest.mark.parametrize("markup", WITH_AN_ODD_ONE.values(), ids=WITH_AN_ODD_ONE)
def test_a_record_unlike_its_siblings_is_taken_in_the_same_columns(markup):
    expected = [{"title": f"Item {n}", "cost": f"{n} kr", "link": f"http://h.test/item/{n}"} for n in (1, 2, 3, 4)]
    assert rows(markup) == expected
    assert read_fields(fields_file_for(page(markup))).records(Fragment(page(markup))) == expected
    known = read_listing(page(f"<div>{REST}</div>")).template
    assert [entry.values for entry in read_listing(page(markup), known=known).entries] == expected


@pytest.mark.parametrize(
    ("other", "doubtful"),
    [
        (f"<aside>{card(1)}</aside>", ["Item 11 kr"]),
        (f"<section hidden>{card(1)}</section>", ["Item 11 kr"]),
        ("<section><p class=title><a href=/item/1>Item 1</a></section>", ["Item 1"]),
        ("<div class=hero>Our best ever, in the shop alone</div>", ["Our best ever, in the shop alone"]),
        (f"<section>{card(2, 'class=big')}</section>", []),
        ("<div class=pager><a href=/shop?page=2>Next</a></div><p>You may also like <a href=/item/9>this</a>", []),
    ],
)
def test_what_may_be_a_record_is_named_and_not_taken(other, doubtful):
    listing = read_listing(page(other + REST))
    assert (len(listing.entries), [element.node.text for element in listing.doubtful]) == (3, doubtful)


def test_an_odd_record_is_no_repeat_because_another_mentions_it():
    markup = card(1, "class=offer") + REST + card(5, more="<a href=/item/1>See also</a>")
    assert [row["title"] for row in rows(markup)] == [f"Item {n}" for n in range(1, 6)]


def test_the_summary_names_what_is_left_out_and_its_advice_works(serve, run):
    hours = "<table class=hours><tr><th>Day<th>Open" + "<tr><td>Monday<td>9" * 3 + "</table>"
    site = serve({"/": html(f"<div>{REST * 3}</div>{hours}<aside>{card(1)}</aside>")})
    said = run.crawl("scrape", site.url, records="auto").stderr
    assert "may be a record is left out once" in said
    assert "'Item 1 1 kr'" in said
    assert "records='table.hours' takes it" in said
    assert run.crawl("scrape", site.url, records="table.hours").column("Open") == ["9"] * 3


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        (["In stock"] * 2, ["In stock"] * 2),
        (["<button>Buy</button>", "<button>Sold out</button>"], ["Buy", "Sold out"]),
        ([f"<i class=stars title='{n} of 5'></i>" for n in (1, 2)], ["1 of 5", "2 of 5"]),
        ([f"by <i class=author>{name}</i><button>Buy</button>" for name in ("Ann", "Bo")], ["Ann", "Bo"]),
    ],
)
def test_only_words_that_say_nothing_are_dropped(more, expected):
    found = rows("".join(card(n, more=each) for n, each in enumerate(more)))
    assert [[row[name] for name in row if name not in ("title", "cost", "link")] for row in found] == [
        [each] for each in expected
    ]


def test_suggested_fields_hold_for_a_longer_page_or_say_that_they_may_not():
    def grid(rows):
        return page("<div class=all>" + "<div class=th>Name</div>" * 2 + "<div>some</div><div>thing</div>" * rows)

    assert len(read_fields(fields_file_for(grid(3))).records(Fragment(grid(5)))) == 5
    uneven = page(f"<div>{card(1, '')}{card(2, '')}<div class=ad></div>{card(3, '')}</div>")
    assert ["by position" in fields_file_for(each) for each in (grid(3), uneven)] == [False, True]


def test_a_heading_keeps_all_its_text_however_long():
    sections = (f"<h2><a href=/{n}>Part {n}</a></h2>" + f"<p>on {n}</p>" * n for n in (1, 10, 2, 14))
    found = rows("".join(sections))
    assert [" ".join(filter(None, row.values())).count("on ") for row in found] == [1, 10, 2, 14]


def test_a_cell_without_words_gives_what_it_stands_for():
    cells = {
        "<i title=true></i>": "true",
        "<input type=checkbox checked>": "yes",
        "<input value=7>": "7",
        "<select><option>a<option selected>b</select>": "b",
        "<img src=/a.png>": "http://h.test/a.png",
    }
    found = rows("<table><tr><th>Name<th>State" + "".join(f"<tr><td>thing<td>{cell}" for cell in cells))
    assert [row["State"] for row in found] == list(cells.values())


def test_a_line_below_each_row_is_its_note():
    found = rows("<table><tr><th>A<th>B" + "".join(f"<tr><td>{n}<td>b<tr><td colspan=2>on {n}" for n in "12"))
    assert found == [{"A": n, "B": "b", "note": f"on {n}"} for n in "12"]


def test_something_that_each_selects_and_no_field_matches_is_named():
    shortfalls = Shortfalls()
    table = page("<table><tr><th>A<th>B<tr><td><b>1</b><td>b<tr><td>odd<td> one")
    assert read_fields('each = "tr"\n[fields]\na = "b"').records(Fragment(table), shortfalls) == [{"a": "1"}]
    (sentence,) = map(str, shortfalls.gaps())
    assert "no field matched once, so it is left out - 'odd one'" in sentence
