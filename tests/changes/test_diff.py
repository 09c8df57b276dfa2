"""`diff`, `recrawl --diff` and the report, as a user runs them."""

import gzip
import json
import secrets
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.sites import html, image, linking, text
from webcrawl.store import history, pages
from webcrawl.store.database import Store


def make_due(folder):
    with closing(sqlite3.connect(folder / "crawl.sqlite")) as db, db:
        db.execute("UPDATE urls SET checked = checked - 2 * interval")


def test_a_nightly_recrawl_prints_each_change_once_and_keeps_the_newest_bytes(run, serve):
    texts, tokens = {"/a": "Otters &lt;b> cost 12", "/b": "Herons"}, []

    def article(asked):
        tokens.append(secrets.token_hex(8))
        return html(f"<p>{texts[asked.target]}<img src='/logo.png?v={tokens[-1]}'><img src=/photo.png>")

    site = serve({"/": linking(*texts), "/logo.png": image(1), "/photo.png": image(2), "*": article})
    out = run.crawl("mirror", site.url).out
    texts["/a"], site.routes["/photo.png"] = "Otters &lt;b> cost 13", image(300)
    make_due(out)
    result = run("recrawl", "--diff", "out")
    heading, *lines, _ = result.stdout.splitlines()
    assert (result.code, result.stderr, heading) == (0, "", "out:")
    assert lines == [f"changed {site.url}/a", "    Otters <b> cost [-12-]{+13+}", f"changed {site.url}/photo.png"]
    with Store(out) as stored:
        assert tokens[-1].encode() in b"".join(pages.read(stored, each).body for each in pages.all_fetched(stored))
    report, store = (out / "report.html").read_text(), (out / "crawl.sqlite").read_bytes()
    assert "Otters &lt;b&gt; cost <del>12</del>" in report
    assert "2 changed, 4 unchanged" in report

    assert run("recrawl", "--diff", "out").stdout == ""
    assert (out / "crawl.sqlite").read_bytes() == store
    run.crawl("mirror", site.url, refresh="due")
    assert (out / "report.html").read_text() == report
    assert run("diff", "out").stdout == result.stdout.removeprefix("out:\n")


def test_a_recrawl_with_nothing_due_still_notices_a_new_fields_file(run, serve, tmp_path):
    (tmp_path / "f.toml").write_text('[fields]\nname = {css = "h1"}\n')
    run.crawl("scrape", serve({"/": html("<h1>Otters</h1><h2>Herons</h2>")}).url, fields="f.toml")
    (tmp_path / "f.toml").write_text('[fields]\nname = {css = "h2"}\n')
    assert run("recrawl", "out").column("name") == ["Herons"]


def test_two_sites_differ_in_paths_and_text_but_not_in_their_own_hosts(run, serve):
    for name, last in (("old", "/c"), ("new", "/d")):
        site = serve({"/": linking("/a", "/b", last), last: html("<p>Voles")})
        site.routes["/b"] = html("<p>Newts") if name == "old" else text("no", 403)
        site.routes["/a"] = html(f"<a href='{site.url}/'>Home</a>")
        run.crawl("follow", site.url, out=name)
    result = run("diff", "old", "new", "-O", "-")
    rows = [
        (row["url"][-2:], row["change"], row["old"], row["new"]) for row in map(json.loads, result.stdout.splitlines())
    ]
    assert (result.code, rows[1:]) == (3, [("/d", "added", "", "Voles"), ("/c", "removed", "Voles", "")])


@pytest.mark.parametrize("words", [["out", "--since", "last week"], ["a", "b", "--since", "2026-01-01"]])
def test_a_bad_date_is_named(run, words):
    result = run("diff", *words)
    assert (result.code, "--since" in result.stderr) == (2, True)


@pytest.mark.parametrize("version", [1, 2])
def test_an_older_store_has_its_pages_as_the_first_versions(tmp_path, version):
    packed = Path(__file__).parents[1] / f"store/store_v{version}.sqlite.gz"
    (tmp_path / "crawl.sqlite").write_bytes(gzip.decompress(packed.read_bytes()))
    with Store(tmp_path) as store:
        rows = store.db.execute("SELECT url_id, digest FROM pages WHERE digest NOT NULL").fetchall()
        assert rows
        assert all(history.version_after(store, url_id, 99).digest == digest for url_id, digest in rows)


def test_a_key_in_a_link_and_a_formula_do_not_leave_as_they_are(run, serve, tmp_path):
    site = serve({"/": html("<p>=1+1<p><a href='/'>Map</a>")})
    run.crawl("follow", site.url, depth=0)
    site.routes["/"] = html("<p>=1+2<p><a href='/map?api_key=sk9f8e7d6c5b4a&zoom=3'>Map</a>")
    run.crawl("follow", site.url, depth=0)
    run("diff", "out", "-O", "diff.csv")
    written = (tmp_path / "diff.csv").read_text()
    assert "'=1+2" in written
    for shown in (written, run("diff", "out").stdout):
        assert ("zoom=3" in shown, "sk9f8e7d6c5b4a" in shown) == (True, False)
