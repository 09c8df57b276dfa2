from dataclasses import replace

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from parsel import Selector

from webcrawl.options import values
from webcrawl.reading.needs_browser import needs_browser
from webcrawl.reading.page import Page
from webcrawl.reading.paging.next_step import next_step
from webcrawl.scrape.extractors import Between, Css, MainContent, Regex, XPath
from webcrawl.scrape.fields_file import fields_of
from webcrawl.scrape.fragments import Fragment
from webcrawl.search.forms.candidates import search_forms_on
from webcrawl.search.results.extraction import extract_results
from webcrawl.web import charsets

ARTICLE = "A sentence that belongs to the article itself. " * 12


def fragment(source, media_type="text/html"):
    return Fragment(Page("http://h.test/d/", source.encode(), media_type, "utf-8"))


@pytest.mark.parametrize(
    ("extractor", "source", "found"),
    [
        (Between("|", "|"), "|a| b |c| |open", ["a", "c"]),
        (Between("a\nb", "."), "a\r\nb<I>x</I>.", ["<I>x</I>"]),
        (Regex(r"\d+"), "1 and 23", ["1", "23"]),
        (Regex(r"<b>(.*?)</b>", format="text"), "<b>a &amp;  b</b>", ["a & b"]),
        (Css("li"), "<ul><li>a\n <b>b</b><script>no</script><li>c<br>d", ["a b", "c\nd"]),
        (Css("a::attr(href)", format="url"), "<a href=x>", ["http://h.test/d/x"]),
        (Css("a::attr(title)"), '<a title="&lt;b&gt;">', ["<b>"]),
        (Css("table > tbody > tr"), "<table><tr><td>1<td>2</table>", ["1 2"]),
        (Css("table > tr > td"), "<table><tr><td>1<td>2</table>", ["1", "2"]),
        (Css("p"), "<html><body></body></html><p>late", ["late"]),
        (Css("p", format="markdown"), "<p><a href=x>a</a> <em>b</em>", ["[a](http://h.test/d/x) *b*"]),
        (XPath("count(//p)"), "<p><p>", ["2"]),
        (Css("p"), "", []),
        (MainContent(), f"<nav>Menu</nav><div><p>{ARTICLE}</p></div><footer>Legal</footer>", [ARTICLE.strip()]),
        (MainContent(), "<nav>Menu</nav><p>Short.", ["Short."]),
    ],
)
def test_values(extractor, source, found):
    assert list(extractor.values(fragment(source))) == found


def test_xml_keeps_its_letter_case_and_loses_its_namespaces():
    feed = '<?xml version="1.0" encoding="latin-1"?><r xmlns:d="x"><d:pubDate><![CDATA[é <b>]]></d:pubDate></r>'
    assert list(Css("pubDate").values(fragment(feed, "text/xml"))) == ["é <b>"]


@given(
    st.lists(st.text(alphabet="ab<>&*\r\n é")),
    st.text(alphabet="[(.*", min_size=1),
    st.text(alphabet="])$\\", min_size=1),
)
def test_markers_give_back_what_stands_between_them(parts, begin, end):
    assume(not any(begin in part for part in parts))
    source = " ".join(begin + part + end for part in parts)
    assert list(Between(begin, end).values(fragment(source))) == parts


def test_records():
    fields = fields_of({"Each": "li", "Fields": {"name": "b", "tags": {"CSS": "i", "all": True}}})
    found = fields.records(fragment("<li><b>a</b><i>x</i><i>y</i><li><b>b</b><li>advert"))
    assert list(found) == [{"name": "a", "tags": ["x", "y"]}, {"name": "b", "tags": []}]


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ({"title": {"css": "h1"}}, r"no \[fields\]"),
        ({"fields": {"a": {"csss": "h1"}}}, "field a: unknown key csss"),
        ({"fields": {"a": {"css": "h1", "regex": "x"}}}, "just one"),
        ({"fields": {"a": {"xpath": "//d:x"}}}, "prefix"),
        ({"fields": {"a": "h1", "each": "li"}}, "move that line"),
        ({"fields": {"a": {"begin": "x"}}}, "end"),
    ],
)
def test_a_bad_fields_file_is_explained(document, cause):
    with pytest.raises(ValueError, match=cause):
        fields_of(document)


@pytest.mark.parametrize(
    ("source", "needs"),
    [
        ("<div id=root></div><script src=a></script>", True),
        (f"<header>{ARTICLE}</header><div class=list></div><script src=a></script>", True),
        (f"<p>{ARTICLE}<div class=x>Loading…</div><script src=a></script>", True),
        (f"<p>{ARTICLE}<ul id=rows></ul><script>rows.innerHTML = 1</script>", True),
        (f"<p>{ARTICLE}<div class=clear></div><div id=fold>«</div><script src=a></script>", False),
        ("<h1>Contact</h1><p>Write to us.<script src=stats.js></script>", False),
        ("<div id=root></div><script type=application/ld+json>{}</script>", False),
    ],
    ids=range(7),
)
def test_which_pages_need_a_browser(source, needs):
    assert needs_browser(fragment(source).page.document) is needs


@pytest.mark.parametrize(
    ("read", "typed", "value"),
    [
        (values.size, "1.5 mb", 1572864),
        (values.size, "500KB", 512000),
        (values.seconds, "0,5", 0.5),
        (values.seconds, "250ms", 0.25),
        (values.boolean, "TRUE", True),
    ],
)
def test_values_as_people_type_them(read, typed, value):
    assert read(typed) == value


@pytest.mark.parametrize(
    ("read", "typed"), [(values.size, "1,000"), (values.seconds, "nan"), (values.seconds, "-1"), (values.count(1), "0")]
)
def test_doubtful_values_are_refused(read, typed):
    with pytest.raises(ValueError, match="expected"):
        read(typed)


WRITTEN = """<!doctype html><title>A &amp; B</title><body>
<table id=bare><col><tr><td>1<td>2<tr><td>3</table><table><tbody><tr><td>4</tbody></table>
<table><form action=/in><tr><td><input name=a checked=checked></td></tr></form><tr><td><input name=b></td></tr></table>
<p class="x  y">one<!--note-->two&nbsp;<a href="/é b?a&amp;b" onclick='f("x")' hidden>Z 12</a></p></p>
<pre>\ncode</pre><script>"<a href=' '>"</script><template><b>later</b></template>
<div><template shadowrootmode=open><i>shadow</i></template></div>
<svg viewBox="0 0 1 1"><clipPath id=c></clipPath></svg>"""


@pytest.mark.parametrize(
    "selector",
    [
        *map(Css, ["table > tr", "table > tbody > tr", "#bare", "form input", "p", "p::text", "a::attr(href)", "pre"]),
        *map(Css, ["script", "template > b", "div i", "svg::attr(viewbox)", "clipPath", "title"]),
        *map(XPath, ["count(//tr)", "boolean(//p)", "string(//title)", "//comment()", "body/p/@class", "/"]),
        *map(XPath, ["//*[has-class('y', 'x')]/a", "//a[re:test(., '^z', 'i')]/@href", "//tr[last()]/td[1]"]),
        *map(XPath, [r"re:match(//a, '(\w) (\d+)')", r"re:match(//a, '\d', 'g')[2]", "set:distinct(//input)/@name"]),
    ],
    ids=lambda selector: selector.query,
)
def test_selectors_give_what_parsel_gives(selector):
    expected = Selector(WRITTEN).xpath(selector.xpath(is_xml=False)).getall()
    assert list(replace(selector, format="html").values(fragment(WRITTEN))) == expected


@pytest.mark.parametrize("count", [300, 3000])
@pytest.mark.parametrize("row", ["<div class=row><font>\r\n<i>é{}</i>", "<span><b id={0}><i>é{0}</i><br><p>"])
def test_nothing_is_lost_after_many_unclosed_tags(row, count):
    rest = "<h1>end</h1><form role=search><input name=q></form><a rel=next href=?p=2>Next</a>"
    whole = fragment(f"<div>{''.join(map(row.format, range(count)))}</div>{rest}")
    assert list(Css("i").values(whole)) == [f"é{number}" for number in range(count)]
    assert list(Css("h1").values(whole)) == ["end"]
    assert [form.query_field for form in search_forms_on(whole.page)] == ["q"]
    assert next_step(whole.page).url == "http://h.test/d/?p=2"


@pytest.mark.parametrize("count", range(507, 513))
def test_the_parser_s_depth_limit_is_where_it_is_taken_to_be(count):
    assert list(Css("h1").values(fragment("<div>" * count + "<h1>end</h1>"))) == ["end"]


def test_every_reader_shares_one_parse_and_leaves_it_as_it_was(monkeypatch):
    cards = "<div data-href=/1><h3>An otter</h3></div><a href='javascript:open(\"/2\")'>Two</a>"
    whole = fragment(f"{WRITTEN}<main><nav><a href=up>Up</a></nav><a href=in>{ARTICLE}</a>{cards}</main>")
    before = whole.page.document.html
    monkeypatch.delattr(charsets, "parse_html")
    for extractor in (MainContent(), MainContent(format="markdown"), Css("main", format="markdown"), Css("table > tr")):
        assert list(extractor.values(whole))
    assert [result.url for result in extract_results(whole.page, "otter", selector="main div")] == ["http://h.test/1"]
    assert (next_step(whole.page), len(search_forms_on(whole.page))) == (None, 1)
    assert whole.page.document.html == before
