import pytest

from webcrawl.check.anchors import anchor_names, forwards, fragment_of, fragments_asked, is_found
from webcrawl.check.exemptions import Exemptions
from webcrawl.check.places import PageSource
from webcrawl.reading.page import Page

URL = "http://site.test/a/page"


def page(markup, media_type="text/html"):
    return Page(URL, markup.encode(), media_type, "utf-8", locations=True)


@pytest.mark.parametrize(
    ("written", "fragment"),
    [
        ("x#part", "part"),
        (" #part\n", "part"),
        ("x#part:~:text=word", "part"),
        *((each, "") for each in ("x", "#", "#top", "#TOP", "#/route", "#!route", "#:~:text=word")),
    ],
)
def test_the_anchor_that_a_link_asks_for(written, fragment):
    assert fragment_of(written) == fragment


def test_ids_and_named_links_are_anchors():
    markup = '<p id="p"><a name="a"></a><input name="field"><svg><g id="g"/></svg><!-- <b id="c"> -->'
    assert anchor_names(page(markup)) == {"p", "a", "g"}


def test_a_fragment_matches_as_written_or_decoded_but_not_in_another_case():
    assert [is_found(each, {"é", "a%20b"}) for each in ("%C3%A9", "a%20b", "É")] == [True, True, False]


def test_only_a_refresh_with_a_url_forwards():
    pages = (page(f'<meta http-equiv="Refresh" content="{content}">') for content in ("0; url=new", "30"))
    assert list(map(forwards, pages)) == [True, False]


def test_fragments_go_by_the_base_and_other_schemes_are_valid():
    markup = '<base href="/b/"><a href="#x"></a><a href="c#y"></a><a href="./c#z"></a><a href="mailto:a@b#c"></a>'
    assert fragments_asked(page(markup), Exemptions()) == {
        "http://site.test/b/": {"x"},
        "http://site.test/b/c": {"y", "z"},
    }


def test_places_count_characters_from_one():
    markup = 'é <a href="x#f">x</a>\r\n<style>a{top:url(b)}\r\n a{top:url(c)}</style><img srcset="d 1x, e 2x">'
    source = PageSource(lambda: page(markup), Exemptions())
    found = [place for name in "xbcde" for place in source.places_of(f"http://site.test/a/{name}")]
    assert found == [(1, 3, "x#f"), (2, 18, "b"), (3, 12, "c"), (3, 23, "d"), (3, 23, "e")]


def test_places_in_a_style_sheet():
    source = PageSource(lambda: page('a{}\r\n@import "b.css";', "text/css"), Exemptions())
    assert source.places_of("http://site.test/a/b.css") == [(2, 10, "b.css")]
