import re

from hypothesis import given
from hypothesis import strategies as st
from turbohtml import parse

from webcrawl.exports.text.chunks import chunks_of
from webcrawl.reading.markdown.writer import write_markdown
from webcrawl.reading.page import Page

CODE = "<pre># one\n\n| two |\nthree</pre>"
TABLE = "<table><tr><th>k<th>v" + "".join(f"<tr><td>key{n}<td>value{n}" for n in range(6)) + "</table>"
BLOCKS = [
    CODE,
    f"<ul><li>item{CODE}</ul>",
    f"<blockquote>{CODE}</blockquote>",
    "<p>" + "Some words here. " * 9 + "</p>",
]


def chunks(markup, size):
    return list(
        chunks_of(write_markdown(parse(markup).find("body"), Page.of_html("", "http://h.test/")).sections, size)
    )


def test_chunks_have_the_headings_above_them():
    assert chunks("<p>a<h1 id=t>T</h1><h3>Deep</h3><p>b<h2 id=u>U</h2><p>c<h2>Empty</h2>", 100) == [
        ([], "", "a"),
        (["T", "Deep"], "t", "### Deep\n\nb"),
        (["T", "U"], "u", "## U\n\nc"),
        (["T", "Empty"], "t", "## Empty"),
    ]


def test_a_table_is_split_between_rows_and_each_part_has_its_head():
    parts = [text.split("\n") for *_, text in chunks(TABLE, 70)]
    assert {tuple(part[:2]) for part in parts} == {("| k | v |", "| --- | --- |")}
    assert [row for part in parts for row in part[2:]] == [f"| key{n} | value{n} |" for n in range(6)]


@given(st.lists(st.sampled_from([*BLOCKS, "<h2>Head</h2>"])), st.integers(20, 300))
def test_no_word_is_lost_and_only_a_whole_code_block_is_too_long(blocks, size):
    texts = [text for *_, text in chunks("".join(blocks), size)]
    assert re.findall(r"\w+", " ".join(texts)) == re.findall(r"\w+", parse("".join(blocks)).to_text())
    for text in texts:
        assert text.count("```") % 2 == 0
        assert len(text) <= size or text.endswith("```")
        assert "## " not in text[1:]
