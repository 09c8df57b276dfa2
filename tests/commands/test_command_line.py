import csv
import json
import os
import pty
import subprocess
import sys
from contextlib import suppress
from xml.etree import ElementTree

import pytest

from tests.support.sites import Answer, html, image, linking, moved, tree

NOWHERE = "http://127.0.0.1:9/"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["miror", NOWHERE], "did you mean mirror"),
        (["mirror"], "start is missing"),
        (["mirror", "ftp://ann:pw@h.test/"], "ftp://h.test/ is not an http"),
        (["mirror", "http://ann:p#w@h.test/"], "start: http://h.test/ is not"),
        (["mirror", NOWHERE, "--dept", "2"], "did you mean --depth"),
        (["mirror", NOWHERE, "--depth", "-1"], "depth=-1: expected a whole number"),
        (["mirror", NOWHERE, "--scope", "site"], "path, host, domain or any"),
        (["mirror", NOWHERE, "--deny", "("], "deny=(: not a regular expression"),
        (["mirror", NOWHERE, "--username", "ann"], "login"),
        (["mirror", NOWHERE, "-O", "items.xls"], "unknown format xls"),
        (["follow", "--start-file", "missing.txt"], "start_file: cannot read missing.txt"),
        (["scrape", NOWHERE, "--css", "a", "--xpath", "//a"], "just one"),
        (["scrape", NOWHERE, "--render", "auto", "--wait-for", "a >"], "wait_for"),
        (["export", ".", "everything"], "invalid choice"),
    ],
)
def test_bad_usage_is_named_and_leaves_nothing(run, tmp_path, words, cause):
    result = run(*words)
    assert (result.code, result.stdout, list(tmp_path.iterdir())) == (2, "", [])
    assert cause in result.stderr


def test_flags_and_the_default_folder(serve, run, tmp_path):
    site = serve({"/": linking("/a", "/b", "/c"), "*": html()})
    result = run("mirror", "--prune", site.url, "--deny", "/a", "--deny", "/b", "--delay=0")
    assert (result.code, result.stdout, site.targets) == (0, "", ["/", "/c"])
    assert (tmp_path / result.stderr.split()[-1]) == tmp_path / f"crawls/mirror/127.0.0.1_{site.server_port}/index.html"
    assert (tmp_path / result.stderr.split()[-1]).is_file()


def test_every_format_keeps_a_site_s_text_as_text(serve, run, tmp_path):
    titles = ["=cmd|' /C calc'!A0", "-5", "é\x01 </title"]
    site = serve(
        {"/": linking(*map(str, range(3)))}
        | {f"/{n}": f"<title>{title.replace('<', '&lt;')}</title>" for n, title in enumerate(titles)}
    )
    run(*run.words("follow", site.url), "-O", "i.json", "-O", "i.CSV", "-O", "i.xml")
    assert [item["title"] for item in json.loads((tmp_path / "i.json").read_bytes())][1:] == titles
    assert (tmp_path / "i.CSV").read_bytes().startswith(b"\xef\xbb\xbfurl,status,")
    rows = csv.DictReader((tmp_path / "i.CSV").read_text("utf-8-sig").splitlines())
    assert [row["title"] for row in rows][1:] == [f"'{titles[0]}", *titles[1:]]
    assert [each.text for each in ElementTree.parse(tmp_path / "i.xml").iter("title")] == [
        None,
        *titles[:2],
        "é\ufffd </title",
    ]
    assert run("export", "out", "items").stdout == (tmp_path / "items.jsonl").read_text("utf-8")


def test_an_output_that_cannot_be_written_is_found_before_any_request(serve, run, tmp_path):
    site = serve({"/": html()})
    (tmp_path / "file").touch()
    assert [run("follow", site.url, flag, "file/items.csv").code for flag in ("-O", "--out")] == [1, 1]
    assert site.log == []


def test_a_failed_crawl_does_not_empty_an_earlier_export(run, tmp_path):
    (tmp_path / "good.csv").write_text("url\nkept\n")
    assert run("follow", NOWHERE, "-O", "good.csv").code == 1
    assert (tmp_path / "good.csv").read_text() == "url\nkept\n"


def test_get(serve, run, tmp_path):
    page = html("<h1>Tea</h1><a href=a>\x1b[31mlink</a><script>no</script>")
    site = serve({"/": moved("/d/"), "/d/": Answer(page, headers={"X-Mark": "7"}), "/i": image(1)})
    assert run("get", site.url).stdout == page
    assert run("get", site.url, "--text").stdout.split() == ["Tea", "[31mlink"]
    assert run("get", site.url, "--links").stdout == f"{site.url}/d/a\n"
    assert {"HTTP/1.1 302 Found", "X-Mark: 7"} <= set(run("get", site.url, "--headers").stdout.splitlines())
    run("get", f"{site.url}/i", "--save", "i.png")
    assert [(file.name, file.read_bytes()) for file in tmp_path.iterdir()] == [("i.png", image(1).body)]
    missing = run("get", f"{site.url}/gone")
    assert (missing.code, missing.stdout, "404" in missing.stderr) == (1, "", True)


def test_a_terminal_shows_live_progress(serve, run):
    site = serve(tree(7, pause=0.3))
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "webcrawl", *map(str, run.words("follow", site.url))]
    shown = b""
    with subprocess.Popen(command, stderr=theirs, env=run.env | {"TERM": "xterm"}), suppress(OSError):
        os.close(theirs)
        while data := os.read(ours, 4096):
            shown += data
    os.close(ours)
    assert shown.count(b"queued") > 1
    assert b"follow: complete" in shown


def test_checking_a_copy_leaves_the_check_of_its_site_alone(serve, run):
    site = serve({"/": "<h1>Otter</h1><b>"})
    assert [run(spider, site.url, "--delay", 0).code for spider in ("check", "mirror", "follow")] == [3, 0, 0]
    (problems,) = run.folder.glob("crawls/check/*/problems.csv")
    found = problems.read_bytes()
    assert run("check", f"crawls/mirror/{problems.parent.name}").code == 3
    assert "no saved pages" in run("check", f"crawls/follow/{problems.parent.name}").stderr
    assert problems.read_bytes() == found
