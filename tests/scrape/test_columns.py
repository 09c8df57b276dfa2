"""Records, types, metadata, main content and the formats that keep types, with no crawl."""

import io
from datetime import date

import openpyxl
import pytest
from pyarrow import parquet

from webcrawl.exports.preview import PreviewExporter
from webcrawl.exports.tables import ParquetExporter, SqliteExporter, WorkbookExporter
from webcrawl.reading.main_content import main_text
from webcrawl.reading.metadata import metadata_of
from webcrawl.reading.page import Page
from webcrawl.reading.records.listing import read_listing
from webcrawl.scrape import numbers, typed
from webcrawl.scrape.extractors import MainContent
from webcrawl.scrape.fields_file import read_fields
from webcrawl.scrape.fragments import Fragment
from webcrawl.scrape.suggestion.automatic import fields_file_for

MENU = "<ul class=menu>" + "".join(f"<li><a href=/m{n}>Department {n}</a>" for n in range(20)) + "</ul>"


def page(markup):
    return Page.of_html(markup, "http://h.test/")


def prose(topic):
    return f"<p>{f'Here is a long sentence on {topic}, with a comma and enough words to count. ' * 8}</p>"


def card(n):
    return f"<div class='col card'><h3><a href=/{n}>Item {n}</a></h3><b class=cost>{n} kr</b><button>Buy</button></div>"


LISTINGS = {
    "a grid": f"<div class=row>{card(1)}{card(2)}</div><div class=row>{card(3)}</div>",
    "terms": "<dl>" + "".join(f"<dt><a href=/{n}>Item {n}</a><dd>{n} kr" for n in (1, 2, 3)) + "</dl>",
    "headings": "".join(f"<h2><a href=/{n}>Item {n}</a></h2><p>{n} kr</p>" for n in (1, 2, 3)),
    "a table": "<table><tr><th>What<th>Cost"
    + "".join(f"<tr><td><a href=/{n}>Item {n}</a><td>{n} kr" for n in (1, 2, 3)),
    "bare siblings": "".join(
        f"<div class=what><a href=/{n}>Item {n}</a></div><p class=cost>{n} kr</p>" for n in (1, 2, 3)
    ),
    "a CSS grid": "<div class=all><div class=table-header>What</div><div class=table-header>Cost</div>"
    + "".join(f"<div class=cell><a href=/{n}>Item {n}</a></div><div class=cell>{n} kr</div>" for n in (1, 2, 3)),
    "rows that are lists": "".join(
        f"<ul class=topic><li class=what><a href=/{n}>Item {n}</a><li class=cost>{n} kr</ul>" for n in (1, 2, 3)
    ),
    "rows that are definitions": "<ul>"
    + "".join(f"<li><dl><dt><a href=/{n}>Item {n}</a><dd>{n} kr</dl>" for n in (1, 2, 3)),
    "in a widget": f"<div class=widget>{card(1)}{card(2)}{card(3)}</div><p>{'Words. ' * 9}",
    "roles": "<div role=table><p role=row><b role=columnheader>What</b><b role=columnheader>Cost</b>"
    + "".join(f"<p role=row><a role=cell href=/{n}>Item {n}</a><i role=cell>{n} kr</i>" for n in (1, 2, 3)),
}


@pytest.mark.parametrize("markup", LISTINGS.values(), ids=LISTINGS)
def test_records_are_found_and_suggested_fields_give_the_same(markup):
    listed = page(MENU + markup)
    rows = [entry.values for entry in read_listing(listed).entries]
    assert [list(row.values()) for row in rows] == [[f"Item {n}", f"{n} kr", f"http://h.test/{n}"] for n in (1, 2, 3)]
    assert read_fields(fields_file_for(listed)).records(Fragment(listed)) == rows


def test_posts_are_the_records_and_not_their_sections():
    sections = "".join(f"<h2>Step {n}</h2>{prose(n)}" for n in range(4))
    posts = "".join(f"<article><h1><a href=/{n}>Post {n}</a></h1><div>{sections}</div></article>" for n in (1, 2))
    assert [entry.values["title"] for entry in read_listing(page(posts)).entries] == ["Post 1", "Post 2"]


@pytest.mark.parametrize(
    "markup",
    [
        "".join(f"<figure><a href=/{n}><img src={n}.jpg></a></figure>" for n in range(40)),
        "<table><tr>" + "".join("<td>" * (n % 20 == 0) + f"<a href=/{n}>Topic {n}</a><br>" for n in range(40)),
    ],
    ids=["a gallery", "links in columns"],
)
def test_bare_links_are_records(markup):
    links = [entry.values["link"] for entry in read_listing(page(markup)).entries]
    assert links == [f"http://h.test/{n}" for n in range(40)]


def test_a_later_page_keeps_the_columns_and_an_empty_one_has_no_records():
    known = read_listing(page(card(1) + card(2))).template
    (entry,) = read_listing(page("<div class=card><h3>Free</h3></div>"), known=known).entries
    assert entry.values == {"title": "Free", "cost": None, "link": None}
    unlike = read_listing(page("<ul><li>No more<li>Try again</ul>"), known=known)
    assert (unlike.entries, unlike.other_list) == ([], "ul > li")


@pytest.mark.parametrize(
    ("text", "locale", "expected"),
    [
        ("1\u202f299,50 €", "", 1299.5),
        ("CHF 1'299.50", "", 1299.5),
        ("₹1,29,999", "", 129999),
        ("−3.5 °C", "", -3.5),
        ("-$12", "", -12),
        ("0.125", "de", 0.125),
        ("1.250", "de", 1250),
        ("1.250", "en", 1.25),
        ("2 for £5", "", 5),
        ("1.2k", "", 1200),
        ("A-17", "", 17),
        ("1.2.3", "", None),
        ("free", "", None),
    ],
)
def test_numbers(text, locale, expected):
    assert numbers.number(text, typed.Conventions(locale)) == expected


@pytest.mark.parametrize(
    ("text", "locale", "expected"),
    [
        ("3. März 2021", "de", "2021-03-03"),
        ("3 mars 2021", "en", "2021-03-03"),
        ("2021年3月4日", "ja", "2021-03-04"),
        ("Posted on March 4, 2021 by Ann", "", "2021-03-04"),
        ("03/04/2021", "en-GB", "2021-04-03"),
        ("03/04/2021", "en-US", None),
        ("03/04/2021", "en-CA", None),
        ("03 04 2021", "en", None),
        ("21/03/04", "ja", "2021-03-04"),
        ("21-03-04", "sv", None),
        ("1 hour 45 min", "en", None),
        ("3 March 2021 (updated 2021-05-06)", "en", "2021-03-03"),
        ("03.04.2021", "", "2021-04-03"),
        ("March 2021", "", None),
        ("2021-02-30", "", None),
    ],
)
def test_dates(text, locale, expected):
    assert typed.day(text, typed.Conventions(locale)) == expected


def test_one_date_shows_the_order_of_its_column():
    fields = read_fields('each = "p"\n[fields]\nday = { css = "p", type = "date" }')
    found = fields.records(Fragment(page("<p>03/04/2021<p>25/04/2021")))
    assert found == [{"day": "2021-04-03"}, {"day": "2021-04-25"}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[fields]\na = "b"\n\nc = { css = "b", requird = true }', "line 4: field c: .* did you mean required"),
        ('[fields.a]\ncss = "b"\ntype = "numbr"', "line 3: .* did you mean number"),
        ('# eech = 1\neech = "li"\n[fields]\na = "b"', "line 2: .* did you mean each"),
        ('[fields]\na = "b"\n[detail]\nlink = "a"\n[detail.fields]\na = "i"', "line 6: .* another name"),
    ],
)
def test_a_mistake_in_a_fields_file_has_its_line(text, message):
    with pytest.raises(ValueError, match=message):
        read_fields(text)


def test_microdata_speaks_for_a_page():
    said = metadata_of(
        page("<p itemscope itemtype=https://schema.org/Book><b itemprop=name>Emma</b><i itemprop=author>Jane")
    )
    assert (said["title"], said["author"], said["structured"][0]["@type"]) == ("Emma", "Jane", "Book")


def test_main_content_keeps_short_posts_and_a_manual_s_code():
    posts = "".join(f"<div class=post>{text}</div>" for text in (prose("owls"), "Thanks!", prose("bats")))
    assert [word in main_text(page(MENU + posts)) for word in ("owls", "Thanks!", "bats", "Department")] == [1, 1, 1, 0]
    manual = f"{MENU}{prose('flags')}<pre>if x:\n    go()</pre><table><tr><th>Flag<th>Use<tr><td>-q<td>quiet</table>"
    (markdown,) = MainContent(format="markdown").values(Fragment(page(manual)))
    assert "```\nif x:\n    go()\n```" in markdown
    assert "| Flag | Use |" in markdown


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_an_article_loses_its_comments(form):
    comments = f"<div id=comments>{f'<div class=comment>{prose(1)}</div>' * 3}</div>"
    (value,) = MainContent(format=form).values(
        Fragment(page(f"{MENU}<article>{prose('owls') * 2}</article>{comments}"))
    )
    assert ("on owls" in value, "on 1" in value, "Department" in value) == (True, False, False)


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_an_article_loses_the_furniture_within_it(form):
    offer = f"<div class=quickview>{prose('offers')}</div>"
    markup = f"{MENU}<article>{prose('owls')}{prose('bats')}{offer}{prose('moths')}</article>"
    (value,) = MainContent(format=form).values(Fragment(page(markup)))
    assert [f"on {word}" in value for word in ("owls", "bats", "offers", "moths")] == [True, True, False, True]


def test_a_news_article_with_a_little_code_is_no_manual():
    about = "<div class=bio><p>Jo writes about owls.</p></div>"
    article = f"<article itemscope itemtype=https://schema.org/NewsArticle>{prose('<code>ls</code>') * 2}</article>"
    text = main_text(page(f"{MENU}{article}{about}"))
    assert ("on ls" in text, "Jo writes" in text) == (True, False)


def exported(exporter_class, items):
    exporter = exporter_class(file := io.BytesIO(), dates=["day"])
    exporter.start_exporting()
    for item in items:
        exporter.export_item(item)
    exporter.finish_exporting()
    return io.BytesIO(file.getvalue()), [*exporter.notes, *(gap.words for gap in exporter.gaps)]


def test_parquet_has_the_type_that_suits_a_whole_column():
    file, _ = exported(ParquetExporter, [{"n": 1, "mixed": 1}, {"n": 2.5, "mixed": "007", "day": "2021-03-04"}])
    assert parquet.read_table(file).to_pydict() == {
        "n": [1, 2.5],
        "mixed": ["1", "007"],
        "day": [None, date(2021, 3, 4)],
    }


def test_a_workbook_keeps_text_and_says_what_it_cannot_hold(monkeypatch):
    monkeypatch.setattr(WorkbookExporter, "ROWS_IN_A_SHEET", 3)
    texts = ["=1+1", "007", "<r>&</r>", "x" * 40_000]
    file, notes = exported(WorkbookExporter, [{"text": text} for text in texts])
    cells = [cell for sheet in openpyxl.load_workbook(file) for cell in sheet["A"][1:]]
    assert [(cell.value, cell.data_type) for cell in cells] == [(text[:32_767], "s") for text in texts]
    assert [note.split(" to ")[0] for note in notes] == ["the rows fill 2 sheets", "1 cell cut"]


def test_a_large_whole_number_is_not_rounded_to_suit_its_column():
    file, _ = exported(ParquetExporter, [{"n": 2**53 + 1}, {"n": 0.5}])
    assert parquet.read_table(file).to_pydict() == {"n": [str(2**53 + 1), "0.5"]}


@pytest.mark.parametrize(("exporter_class", "most"), [(WorkbookExporter, 16_384), (SqliteExporter, 2000)])
def test_columns_beyond_a_format_s_limit_are_counted(exporter_class, most):
    _, notes = exported(exporter_class, [{f"c{n}": n for n in range(most + 2)}])
    assert [note.split(",")[0] for note in notes] == ["2 columns left out"]


def test_a_terminal_gets_the_first_rows_and_no_escape_codes():
    shown = exported(PreviewExporter, [{"name": f"[red]\x1b{n}"} for n in range(25)])[0].read().decode()
    assert ("[red]19" in shown, "[red]20" in shown, "5 more rows" in shown) == (True, False, True)
