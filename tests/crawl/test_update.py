import gzip
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from warcio.archiveiterator import ArchiveIterator

from tests.support.sites import Answer, html, linking, moved, text, tree


def stamps(result):
    return {file.name: file.stat().st_mtime_ns for file in result.out.glob("site/*/*")}


def test_changes_are_found_without_validators_and_only_they_are_written(serve, run):
    site = serve(tree(7))
    before = stamps(run.crawl("mirror", site.url))
    site.routes |= {"/p2": linking("/p5", "/new"), "/new": html()}
    result = run.crawl("mirror", site.url)
    changes = {item["url"].rpartition("/")[2]: item["change"] for item in result.items if item["change"] != "unchanged"}
    assert changes == {"p2": "changed", "new": "added", "p6": "removed"}
    assert {name for name, _ in stamps(result).items() - before.items()} == {"p2.html", "new.html"}
    assert "p6.html" not in stamps(run.crawl("mirror", site.url, prune="yes"))


def test_last_modified_is_sent_back_and_a_deleted_file_returns(serve, run):
    date = "Wed, 01 Jan 2020 00:00:00 GMT"
    site = serve(
        {
            "/": lambda asked: (
                Answer(status=304)
                if asked.headers["If-Modified-Since"] == date
                else Answer(html(), headers={"Last-Modified": date})
            )
        }
    )
    first = run.crawl("mirror", site.url)
    files = first.files()
    shutil.rmtree(first.out / "site")
    again = run.crawl("mirror", site.url)
    assert (site.log[-1].status, again.files(), again.column("status")) == (304, files, [200])


def test_a_narrower_or_failing_run_prunes_nothing(serve, run):
    site = serve(tree(7))
    files = run.crawl("mirror", site.url).files()
    for options in ({"depth": 1}, {"max_pages": 2}):
        assert run.crawl("mirror", site.url, prune="yes", **options).files() == files
    site.routes["/p1"] = text("", 403)
    assert run.crawl("mirror", site.url, prune="yes").files() == files
    site.routes = {"*": text("", 404)}
    result = run.crawl("mirror", site.url, prune="yes")
    assert (result.code, result.files()) == (1, files)


def test_unchanged_pages_keep_their_items_until_the_selector_changes(serve, run):
    site = serve({"/": html("<h1>a</h1><h2>b</h2>")}, etags=True)
    found = [run.crawl("scrape", site.url, css=css).column("value") for css in ("h1", "h1", "h2")]
    assert (found, [asked.status for asked in site.log if asked.target == "/"]) == (
        [["a"], ["a"], ["b"]],
        [200, 304, 200],
    )


def test_recrawl_asks_for_what_is_due_and_is_quiet(serve, run, tmp_path):
    site = serve(tree(7), etags=True)
    run.crawl("mirror", site.url, out="crawls/one")
    with closing(sqlite3.connect(tmp_path / "crawls/one/crawl.sqlite")) as db, db:
        db.execute("UPDATE urls SET checked = checked - 2 * interval WHERE url LIKE '%/p5'")
    site.routes["/p5"], site.routes["/new"], site.log = linking("/new"), html(), []
    result = run("recrawl", "crawls")
    assert (result.code, result.stdout + result.stderr, site.targets) == (0, "", ["/p5", "/p5", "/new"])
    assert (len(result.items), result.item("/p5")["change"]) == (8, "changed")
    assert run("recrawl", "crawls", "nowhere").code == 1


def test_canonical_is_a_hint_and_no_more(serve, run):
    words = " ".join(f"word{n}" for n in range(50))
    page = html(words + "{}", "<link rel=canonical href=/the/article>")
    routes = {
        "/a": page.format(""),
        "/the/article": page.format(""),
        "/near": page.format(" today"),
        "/wrong": page.replace("word", "else"),
    }
    site = serve({"/": linking(*routes)} | routes)
    result = run.crawl("follow", site.url)
    assert [result.item(path)["duplicate_of"] for path in routes] == [
        f"{site.url}/the/article",
        None,
        f"{site.url}/the/article",
        None,
    ]


def test_the_warc_holds_each_exchange_with_true_digests(serve, run):
    packed = Answer(gzip.compress(b"body"), headers={"Content-Encoding": "gzip", "Set-Cookie": "secret=1"})
    site = serve({"/": linking("/old"), "/old": moved("/new", 301), "/new": packed}, etags=True)
    run.crawl("mirror", site.url)
    result = run.crawl("mirror", site.url, warc="yes")
    assert run("export", "out", "warc", "-o", "copy.warc").code == 0
    for path in (result.out / "crawl.warc.gz", run.folder / "copy.warc"):
        with path.open("rb") as file:
            records = [
                (record, record.content_stream().read()) for record in ArchiveIterator(file, check_digests="raise")
            ]
        responses = {
            r.rec_headers["WARC-Target-URI"].removeprefix(site.url): (r.http_headers.get_statuscode(), body)
            for r, body in records[1::2]
        }
        assert responses == {"/": ("200", linking("/old").encode()), "/old": ("301", b""), "/new": ("200", b"body")}
        assert [record.rec_type for record, _ in records] == ["warcinfo", *["response", "request"] * 3]
        assert {record.rec_headers.protocol for record, _ in records} == {"WARC/1.1"}
    assert b"secret" not in (run.folder / "copy.warc").read_bytes()


def test_a_store_of_version_1_opens_whole(run, tmp_path):
    (tmp_path / "old").mkdir()
    (tmp_path / "old/crawl.sqlite").write_bytes(
        gzip.decompress((Path(__file__).parents[1] / "store/store_v1.sqlite.gz").read_bytes())
    )
    result = run("export", "old", "items", "-o", "items.jsonl")
    assert (len(result.items), result.item("/guide/green.html")["title"]) == (7, "Green tea")
    assert run("export", "old", "warc", "-o", "old.warc").code == 0
    assert "75 °C".encode() in (tmp_path / "old.warc").read_bytes()
