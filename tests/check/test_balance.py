import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webcrawl.check.balance import tag_problems

UNCLOSED, STRAY, MISNESTED, UNKNOWN = "unclosed-tag", "stray-end-tag", "misnested-tag", "unknown-tag"
XHTML = '<!DOCTYPE html PUBLIC "-//W3C//DTD XHTML 1.0 Strict//EN" "xhtml1-strict.dtd">'

VALID = [
    "",
    "a < b <3 &lt;div>",
    '<br><hr/><img alt="a>b"><DIV></div>',
    "<html><head><title>t</title><body><p>one<p>two",
    "<title>t</title></head><p>x</body></html>",
    "<html><head><meta><div></div></body></html>",
    "<ul><li>a<ul><li>b<li>c</ul><li><p>d</ul>",
    "<dl><dt>a<dd>b<dl><dt>c<dd>d</dl></dd><div><dt>e<dd>f</div></dl>",
    "<table><caption>c<col></colgroup><thead><tr><th>h<tbody><tr><td>1<td><p>2<tfoot><tr><td>3</table>",
    "<table><tr><td><table><tr><td>1</tbody></table></td></tr></tbody></table>",
    "<select><optgroup><option>a<option>b<optgroup><option>c<hr><option>d</select>",
    "<ruby>a<rp>(<rt>b<rp>)</ruby><ruby><rb>a<rtc><rt>b<rt>c</rtc></ruby>",
    "<p><object><p>x</p></object></p>",
    "<p><template><div></div><tr><td>x</template></p>",
    '<!-- <div> --><script>if (a<b) "</div>"</script><textarea><b></textarea><title><i></title><style><u></style>',
    "<script>document.write('<script><div><\\/script>')</script><!-- <!-- <b> -->",
    "<noscript><img></noscript><iframe><b></iframe><xmp><i></xmp><div><plaintext><u>",
    "<svg/><svg><title/><style/><script/><path/><linearGradient></linearGradient><a/></svg>",
    "<svg><style><![CDATA[a > b <c>]]></style><title><b>t</b></title></svg>",
    "<p><svg><foreignObject><p>a<br><div></div></foreignObject></svg></p>",
    "<svg><metadata><rdf:RDF><work/></rdf:RDF></metadata><sodipodi:namedview/></svg>",
    "<math><mi>x</mi><mspace/><mtext><b>y</b><mglyph/></mtext><apply><plus/></apply></math>",
    '<math><annotation-xml encoding="text/html"><p>a<br></annotation-xml></math>',
    "<my-tag><émoji></my-tag><x-é></x-é><search></search>",
    "<center><font><tt>x</tt></font></center><frameset><frame></frameset>",
    "<div/></div>",
]

# The ^ marks where the one message points.
MISTAKES = [
    (UNCLOSED, "^<div>open"),
    (UNCLOSED, "<div><section>^<div><p>x</section></div>"),
    (UNCLOSED, "<div>\n <div>\n  ^<div>\n   x\n </div>\n</div>"),
    (UNCLOSED, "^<div>\n <div>\n <div>\n</div>\n</div>"),
    (UNCLOSED, "<p>^<b>x<p>y</p><p>z</p>"),
    (UNCLOSED, "<ul><li>^<a href=1>x<li><a href=2>y</a></ul>"),
    (UNCLOSED, "^<a href=1>x <a href=2>y</a>"),
    (UNCLOSED, "<div>^<a href=1>x<p><a href=2>y</a></p></div>"),
    (UNCLOSED, "<p>^<b>x<b> y</p>"),
    (UNCLOSED, "<p>^<a href=1>x<a> y</p>"),
    (UNCLOSED, "<div>^<table><tr><td>x</div>"),
    (UNCLOSED, "<a>^<p>x</a>"),
    (UNCLOSED, '<div>^<a id="x"/>text</div>'),
    (UNCLOSED, "<div>^<div/></div>"),
    (UNCLOSED, "<noscript>^<b></noscript>"),
    (UNCLOSED, "<div>^<template><p>x</div>"),
    (UNCLOSED, "<div>^<script>x</div>"),
    (UNCLOSED, "<div>^<script src=a /></div>"),
    (UNCLOSED, "^<script src=a><script src=b></script>"),
    (UNCLOSED, "^<script>a()<div><main><script>b()</script></main></div>"),
    (UNCLOSED, "<head>^<title>t</titel></head><body></body>"),
    (UNCLOSED, "<div>^<!-- x</div>"),
    (UNCLOSED, "^<!-- a <div><main><!-- b --></main></div>"),
    (UNCLOSED, '<div>a\nb ^<a href="x>y</a></div>'),
    (UNCLOSED, "<div>^</div"),
    (UNCLOSED, "<svg>^<path></svg>"),
    (UNCLOSED, "<svg>^<title>t<path/><g></g></svg>"),
    (UNCLOSED, "<div>^<svg><path/><section><br></section></div>"),
    (STRAY, "x^</span>"),
    (STRAY, "<div><ul><li><span>x^</div></span><li>y</ul></div>"),
    (STRAY, "<p><div></div>^</p>"),
    (STRAY, "<head><div></div>^</head><body></body>"),
    (STRAY, "<dl><dd><dl></dl>^</dl></dd></dl>"),
    (STRAY, "<br>^</br>"),
    (STRAY, "<h1>x\n^</h2><p>y</p>"),
    (STRAY, "<p><b>x^</i></p>"),
    (STRAY, "<ul><li>x^</ol>"),
    (MISNESTED, "<b><i>x^</b></i>"),
    (MISNESTED, "<b><i><u>x^</b></u></i>"),
    (MISNESTED, "<b><p>x^</b></p>"),
    (MISNESTED, "<p><b>^<div></div></b></p>"),
    (MISNESTED, "<a href=1>^<a href=2>x</a></a>"),
    (MISNESTED, "<svg><g>^<div></div></g></svg>"),
    (MISNESTED, "<body>x^<body>"),
    (UNKNOWN, "^<dvi>x</dvi>"),
    (UNKNOWN, "^<dvi>x"),
    (UNKNOWN, "<div>^<dvi>x</div></div>"),
    (UNKNOWN, "<div><div>x^</dvi></div>"),
    (UNKNOWN, "<ul><li>^<lu><li>x</li></ul></li></ul>"),
    (UNKNOWN, "^<tabel><tr><td>x</table>"),
    (UNKNOWN, "<head>^<titel>t</title></head>"),
    (UNKNOWN, "^<sgv><g><path/></g></svg>"),
    (UNKNOWN, "<svg>^<pth/></svg>"),
]


def found(html, **options):
    return [(problem.kind, problem.line, problem.column) for problem in tag_problems(html, **options)]


def kinds(html, **options):
    return [problem.kind for problem in tag_problems(html, **options)]


@pytest.mark.parametrize("html", VALID)
def test_valid_html_raises_no_alarm(html):
    assert found(f"<!doctype html>{html}") == []


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("kind", "marked"), MISTAKES)
def test_one_mistake_gives_one_message_at_its_place(kind, marked, newline):
    marked = f"<!doctype html>\n\n{marked}"
    lines = marked.partition("^")[0].split("\n")
    assert found(marked.replace("^", "").replace("\n", newline)) == [(kind, len(lines), len(lines[-1]) + 1)]


def test_separate_mistakes_each_get_a_message():
    html = "<div>\n</span>\n<b><i></b></i>\n<dvi></dvi>"
    assert found(html) == [(UNCLOSED, 1, 1), (STRAY, 2, 1), (MISNESTED, 3, 7), (UNKNOWN, 4, 1)]


def test_a_right_end_tag_is_not_blamed_for_later_spare_ones():
    assert found("<div><ol><li>a</ol></div>\n</li>\n</ol>") == [(STRAY, 2, 1), (STRAY, 3, 1)]


def test_columns_count_characters_after_the_byte_order_mark():
    assert found("\ufeff😀</b>") == [(STRAY, 1, 2)]


@pytest.mark.parametrize(
    ("html", "detail"),
    [
        ("<div><b></div>", "<b> is not closed before </div> at 1:9."),
        ("<b><i></b></i>", "</b> comes too soon: <i> at 1:4 is not closed until </i> at 1:11."),
        ("<p><div></div></p>", "</p> has nothing to close: <div> at 1:4 already ended <p> at 1:1."),
    ],
)
def test_details_name_the_other_tags(html, detail):
    assert [problem.detail for problem in tag_problems(html)] == [detail]


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<ul><li>a<li>b</ul>", [UNCLOSED, UNCLOSED]),
        ("<html><body></body>", [UNCLOSED]),
        ("<table><col><tr><td><br></td></tr></table>", []),
        ("<p><div></div></p>", [STRAY]),
    ],
)
def test_strict_demands_the_end_tag_of_every_start_tag(html, expected):
    assert kinds(html, strict=True) == expected


@pytest.mark.parametrize("prologue", [XHTML, '<?xml version="1.0"?>'])
def test_a_page_that_declares_xhtml_may_close_tags_its_way(prologue):
    assert kinds(f'{prologue}<p><br/><br></br><a id="x"/></p><div/>', strict=True) == []
    assert kinds(f"{prologue}<script/><p>Browsers never show this.</p>") == [UNCLOSED]


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ('<head><title/><script src="a"/></head><p><br/><br></br><a id="x"/><epub:case/></p>', []),
        ("<script><![CDATA[ a > b; '</script><i>' ]]></script><?pi a > <b> ?>", []),
        ("<p><div></div></p>", []),
        ("<p><br></p>", [UNCLOSED]),
        ("<ul><li></ul>", [UNCLOSED]),
        ("<p><![CDATA[ a > b </p>", [UNCLOSED]),
    ],
)
def test_xml(html, expected):
    assert kinds(html, xml=True) == expected


@pytest.mark.parametrize(
    ("opening", "closing", "problems_each"),
    [("<div>", "</div>", 0), ("<ul><li>", "</ul>", 0), ("<span>", "", 1), ("", "</b>", 1)],
)
def test_deep_nesting(opening, closing, problems_each):
    assert len(tag_problems(opening * 5000 + closing * 5000)) == 5000 * problems_each


def wrapped(templates, content):
    return st.builds(str.format, st.sampled_from(templates), st.lists(content, max_size=3).map("".join))


# A tag in [brackets] is one that HTML lets authors omit.
LEAVES = st.sampled_from(["text", "\n", "<br>", "<!-- c -->", "<svg><g><path/></g></svg>", "<math><mi>x</mi></math>"])
PHRASING = st.recursive(
    LEAVES, lambda inner: wrapped(["<b>{}</b>", "<span>{}</span>", "<x-y>{}</x-y>"], inner), max_leaves=4
)
CONTAINERS = [
    "<div>{}</div>",
    "<section>{}</section>",
    "<template>{}</template>",
    "<ul><li>a[</li>]<li>{}[</li>]</ul>",
    "<dl><dt>a[</dt>]<dd>{}[</dd>]</dl>",
    "<table>[<tbody>]<tr><th>a[</th>]<td>{}[</td>][</tr>][</tbody>]</table>",
]
FLOW = st.recursive(
    wrapped(["<div><p>{}[</p>]<p>b[</p>]</div>", "<h1>{}</h1>"], PHRASING),
    lambda inner: wrapped(CONTAINERS, inner),
    max_leaves=8,
)
PAGE = "<!doctype html>[<html>][<head>]<title>t</title>[</head>][<body>]<main>{}</main>[</body>][</html>]"
REQUIRED = "b|span|x-y|div|section|ul|dl|h1|main|g|mi"
INJECTIONS = {
    "missing end tag": (f"</(?:{REQUIRED}|table|template|svg|math)>", ""),
    "missing start tag": ("<(?:b|span|x-y|div|section|h1|main|g)>", ""),
    "doubled end tag": (f"</(?:{REQUIRED})>", r"\g<0>\g<0>"),
    "misspelt start tag": ("<(b|span|div|section|ul|dl|h1|main|g)>", r"<\1q>"),
    "misspelt end tag": (f"</({REQUIRED})>", "</qq>"),
    "stray end tag": ("<(?!!|/?title)", "</em><"),
}


@st.composite
def valid_pages(draw):
    return re.sub(r"\[(.*?)]", lambda tag: tag[1] if draw(st.booleans()) else "", PAGE.format(draw(FLOW)))


@given(valid_pages())
def test_any_valid_page_raises_no_alarm(html):
    assert found(html) == []


@given(FLOW)
def test_any_page_with_all_its_tags_passes_strict(body):
    assert found(re.sub(r"[][]", "", PAGE.format(body)), strict=True) == []


@pytest.mark.parametrize(("pattern", "replacement"), INJECTIONS.values(), ids=INJECTIONS)
@given(valid_pages(), st.data())
def test_any_one_mistake_gives_one_message(pattern, replacement, html, data):
    place = data.draw(st.sampled_from(list(re.finditer(pattern, html))))
    broken = html[: place.start()] + place.expand(replacement) + html[place.end() :]
    assert len(tag_problems(broken)) == 1, broken


SOUP = ["<", "</", ">", "/>", "<!--", "-->", "<![CDATA[", "<?", '="', "\r", "\n", " ", "\0", "\ue000"]
SOUP += ["<p>", "</p>", "<svg>", "<script>", "</script>", "<body>", "</html>", "<table>", "<td>", "a", "<!doctype"]


@given(st.lists(st.sampled_from(SOUP), max_size=25).map("".join), st.booleans(), st.booleans())
def test_any_problem_points_at_markup(html, strict, xml):
    lines = re.split(r"\r\n?|\n", html)
    assert all(lines[line - 1][column - 1] == "<" for _, line, column in found(html, strict=strict, xml=xml))
