"""A pipe gets rows while the crawl runs: here the last page is not sent until the first row has been read."""

import json
import os
import threading

import pytest

from tests.support.sites import html, moved

FIELDS = 'each = "li"\n[fields]\nname = "a"\n'
DETAIL = '[detail]\nlink = "a"\n[detail.fields]\nmore = "b"\n'


@pytest.fixture
def shop(serve, tmp_path):
    """With an event that lets the last pages go, and a list that says whether they had to wait in vain."""
    was_read, in_time = threading.Event(), []

    def late(markup):
        return lambda _: in_time.append(was_read.wait(30)) or html(markup)

    (tmp_path / "fields.toml").write_text(FIELDS)
    (tmp_path / "detail.toml").write_text(FIELDS + DETAIL)
    pages = {
        "/": html("<ul><li><a href=/a>a</a><li><a href=/b>b</a></ul><a rel=next href=/2>Next</a>"),
        "/2": late("<ul><li><a href=/c>c</a></ul>"),
        "/a": moved("/a/"),
        "/a/": html("<b>A</b>"),
        "/b": late("<b>B</b>"),
        "/c": html("<b>C</b>"),
    }
    return serve(pages).url, was_read, in_time


@pytest.mark.parametrize(
    ("words", "ends"),
    [
        ("--fields fields.toml -O -:csv", ["name", "a", "b", "c"]),
        ("--fields detail.toml -O -:csv", ["name,more", "a,A", "b,B", "c,C"]),
        ("--fields detail.toml", ['"A"}', '"B"}', '"C"}']),
        ("--records li", ['/a"}', '/b"}', '/c"}']),
        ("--records li -O -:csv -s FEED_EXPORT_FIELDS=title", ["title", "a", "b", "c"]),
    ],
)
def test_rows_come_before_the_crawl_ends(shop, run, words, ends):
    url, was_read, in_time = shop
    process = run.start("scrape", url, "--paginate", "--delay", 0, "--concurrency", 4, *words.split())
    lines = [process.stdout.readline()]
    was_read.set()
    lines += process.stdout.readlines()
    assert [line.strip()[-len(end) :] for line, end in zip(lines, ends, strict=True)] == ends
    assert (process.wait(), all(in_time)) == (0, True)


def test_a_named_pipe_a_file_and_the_store_get_the_same_rows(shop, run, tmp_path):
    url, was_read, in_time = shop
    os.mkfifo(tmp_path / "pipe")
    words = run.words("scrape", url, fields="detail.toml", paginate="yes", concurrency=4)
    process = run.start(*words, "-O", "pipe:jsonl")
    with (tmp_path / "pipe").open() as pipe:
        lines = [pipe.readline()]
        was_read.set()
        lines += pipe.readlines()
    result = run.finish(process)
    assert (result.code, all(in_time), result.column("more")) == (0, True, ["A", "B", "C"])
    assert list(map(json.loads, lines)) == result.items
    assert run("export", "out", "items", "-o", "-").stdout == "".join(lines)
