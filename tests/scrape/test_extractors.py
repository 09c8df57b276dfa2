import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from webcrawl import values
from webcrawl.files import lists
from webcrawl.reading.needs_browser import needs_browser
from webcrawl.reading.page import Page
from webcrawl.scrape.extractors import Between, Css, Fragment, MainContent, Regex, XPath
from webcrawl.scrape.fields import Fields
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
    fields = Fields.of_document({"Each": "li", "Fields": {"name": "b", "tags": {"CSS": "i", "all": True}}})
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
        Fields.of_document(document)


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
    "saved",
    [
        b"a,1\n\n# note\r b ",
        "\ufeffName;URL\r\nx;a,1\r\n;\r\ny; b \r\n".encode(),
        'My list\n\nurl,name\n"a,1","two\nlines"\nb,y\n'.encode("utf-16"),
        "Nom\tUrl\né\ta,1\nx\tb".encode("cp1252"),
        b"URL\na,1\nb\n",
    ],
)
def test_lists_as_people_save_them(saved):
    assert [entry for _, entry in lists.entries(charsets.text_of(saved), "url")] == ["a,1", "b"]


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
