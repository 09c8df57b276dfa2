import posixpath
from urllib.parse import unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webcrawl.mirror.rewriter import Saved, rewrite
from webcrawl.reading.page import Page
from webcrawl.reading.references import syntax

SAVED = {
    "http://h.test/": Saved("site/h/index.html"),
    "http://h.test/d/next.html": Saved("site/h/d/next.html"),
    "http://h.test/a%20(b).png": Saved("site/h/a (b).png"),
    "http://h.test/old": Saved("site/h/new.html", fragment="part"),
    "http://h.test/lib.js?x=1&y=2": Saved("site/h/lib@x=1&y=2.js", "x=1&y=2"),
    "http://h.test/d/m.js": Saved("site/h/d/m.js"),
}


def rewritten(body, media_type="text/html", charset=None, **how):
    page = Page("http://h.test/d/page", body, media_type, charset, locations=True)
    return rewrite(page, "site/h/d/page.html", SAVED, **how)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("<A  HREF = '/#x' >\r\n<a href=/>", "<A  HREF = '../index.html#x' >\r\n<a href=../index.html>"),
        ('<a href="./next.html"><a href="#top"><a href="mailto:a">', None),
        ('<a href="gone?a&amp;b#c">', '<a href="http://h.test/d/gone?a&amp;b#c">'),
        ('<a href="/old#mine">', '<a href="../new.html#part">'),
        ('<base href="/" target=_top><a href="#x">', '<base target=_top><a href="../index.html#x">'),
        ('<script src="/lib.js?x=1&y=2" integrity=x crossorigin>', '<script src="../lib@x=1&amp;y=2.js?x=1&amp;y=2">'),
        (
            "<style>\r\np{background:url('/a (b).png')}</style>",
            "<style>\r\np{background:url('../a%20%28b%29.png')}</style>",
        ),
        ("\ufeffé\0<a href=/>", "\ufeffé\0<a href=../index.html>"),
        ("<form action=/>", "<form action=http://h.test/>"),
        ('<meta http-equiv="Content-Security-Policy" content="x">', '<meta content="x">'),
        ('<script type=module>import "/d/m.js"</script>', '<script type=module>import "./m.js"</script>'),
        ("<b><a href=/><p>x</b>y", "<b><a href=../index.html><p>x</b>y"),
    ],
)
def test_only_urls_change(before, after):
    assert rewritten(before.encode()).decode() == (after or before)


@pytest.mark.parametrize("odd", [b"\xff", b"\xef\xbf\xbd", b"\xc3\xa9"])
def test_utf8_with_a_stray_byte_reads_the_same(odd):
    body = b"<meta charset=utf-8>" + odd + b"<a href=/>"
    assert rewritten(body).decode("utf-8-sig") == body.decode(errors="replace").replace("=/", "=../index.html")


@pytest.mark.parametrize(
    "drawing",
    ["<svg mask={}></svg>", "<svg><g><svg><path fill={} /></svg></g></svg>", "<svg></svg><svg><g filter={}></g></svg>"],
)
def test_a_url_is_found_at_any_depth_of_any_drawing(drawing):
    assert rewritten(drawing.format('"url(/#a)"').encode()).decode() == drawing.format('"url(../index.html#a)"')


def test_a_page_that_declares_its_charset_keeps_its_bytes():
    page = "<meta charset=shift_jis>①表<a href={}>"
    assert rewritten(page.format("/").encode("cp932")) == page.format("../index.html").encode("cp932")


@pytest.mark.parametrize(
    ("markup", "codec", "header"),
    [
        ("Привет", "cp1251", "windows-1251"),
        ("<meta charset=latin1>é", "utf-8", "utf-8"),
        ("日本", "iso2022_jp", "iso-2022-jp"),
        ("é", "utf-16", None),
    ],
)
def test_text_reads_the_same_with_no_header(markup, codec, header):
    assert Page("file:///x", rewritten(markup.encode(codec), charset=header)).text == markup


def test_a_rendered_page_keeps_its_data_and_loses_its_programs():
    body = rewritten(b"<script>go()</script><script type=application/ld+json>{}</script>", rendered=True)
    assert body == b'<script type="text/plain">go()</script><script type=application/ld+json>{}</script>'


filler = st.lists(
    st.sampled_from(["\r\n", "\r", "\n", "😀", "é", "&amp;", "<p>", "</i>", "<!--x-->", " "]), max_size=6
).map("".join)


@given(
    st.lists(
        st.tuples(filler, st.sampled_from(["/", "next.html", "../d/next.html", "../../../d/next.html", "/a (b).png"]))
    )
)
def test_links_reach_their_files_and_the_rest_is_untouched(parts):
    source = "<meta charset=utf-8>" + "".join(f'{text}<a href="{link}"></a>' for text, link in parts)
    original = Page("http://h.test/d/page", source.encode())
    pieces = rewritten(source.encode()).decode().split('"')
    assert pieces[::2] == source.split('"')[::2]
    files = [posixpath.normpath(f"site/h/d/{unquote(link)}") for link in pieces[1::2]]
    assert files == [SAVED[original.address(link)].path for _, link in parts]


def test_a_brace_in_a_comment_a_string_or_a_url_does_not_end_a_rule():
    sheet = """/* } url(no) */a{content:"}url(no)";b:url(o}ne)}c{d:'\\'}';e:image-set("}" 1x, "two" 2x)}f{g:URL( 3 )}"""
    assert [sheet[each.start : each.end].strip() for each in syntax.css(sheet)] == ["o}ne", "}", "two", "3"]
