"""How a crawl's items reach a file or a terminal."""

import io
import os
import signal
import subprocess
import sys
import threading

import pytest

from tests.support.commands import wait_until
from tests.support.sites import Answer, html, linking, text
from webcrawl.exports.delivery import Delivery
from webcrawl.exports.exporters import SpreadsheetExporter
from webcrawl.store.database import Store


def scrape(site, out, *words):
    return ("scrape", site.url, "--css", "b", "--depth", 1, "--delay", 0, "--delay-factor", 0, "--out", out, *words)


def values_in(file):
    return [line.rpartition(",")[2] for line in file.read_text("utf-8-sig").splitlines()]


def test_an_interrupted_run_and_another_keep_each_others_rows_once(serve, run):
    released, file = threading.Event(), run.folder / "all.csv"
    slow = serve({"/": linking("/2") + "<b>first</b>", "/2": lambda _: released.wait(300) and html("<b>second</b>")})
    process = run.start(*scrape(slow, "a", "-o", file, "--timeout", 300))
    wait_until(lambda: "/2" in slow.targets)
    assert run(*scrape(serve({"/": html("<b>during</b>")}), "b", "-o", file)).code == 0
    process.send_signal(signal.SIGINT)
    assert (run.finish(process).code, values_in(file)) == (4, ["value", "during", "first"])
    assert run(*scrape(serve({"/": html("<b>between</b>")}), "c", "-o", file)).code == 0
    released.set()
    assert run(*scrape(slow, "a", "-o", file)).code == 0
    assert values_in(file) == ["value", "during", "between", "first", "second"]


def test_neither_a_kill_nor_an_incomplete_run_replaces_a_good_export(serve, run):
    site, file = serve({"/": linking("/2") + "<b>1</b>", "/2": html("<b>2</b>")}), run.folder / "rows.csv"
    words, good = scrape(site, "out", "-O", file, "--timeout", 300), site.routes["/2"]
    run(*words)
    site.routes["/2"], site.log = Answer(pause=300), []
    process = run.start(*words)
    wait_until(lambda: "/2" in site.targets)
    process.kill()
    process.wait()
    site.routes["/2"] = text("no", 403)
    assert (run(*words).code, values_in(file)) == (4, ["value", "1", "2"])
    assert values_in(run.folder / "incomplete-rows.csv") == ["value", "1"]
    site.routes["/2"] = good.replace("2", "2 now")
    assert (run(*words).code, values_in(file)) == (0, ["value", "1", "2 now"])
    assert [each.name for each in run.folder.glob("*rows*")] == ["rows.csv"]


def test_an_incomplete_run_spares_a_larger_file_that_its_crawl_did_not_write(tmp_path):
    file, beside = tmp_path / "rows.jl", tmp_path / "incomplete-rows.jl"
    file.write_bytes(b"1\n2\n")
    with Store.claim(tmp_path / "out", "scrape") as store:
        delivery = Delivery(store)
        for _ in range(2):
            assert delivery.replace(file, io.BytesIO(b"1\n"), None, rows=1, is_good=False) == beside
        assert file.read_bytes() == b"1\n2\n"
        assert delivery.replace(file, io.BytesIO(b"3\n"), None, rows=1, is_good=True) == file
        assert not beside.exists()
        file.unlink()
        for rows in (2, 1):  # an incomplete export of its own is not worth keeping
            assert delivery.replace(file, io.BytesIO(b"1\n" * rows), None, rows=rows, is_good=False) == file


@pytest.mark.parametrize("options", [{}, {"fields_to_export": {"=a": "@b"}}])
def test_a_heading_is_no_formula(options):
    exporter = SpreadsheetExporter(file := io.BytesIO(), **options)
    exporter.export_item({"=a": b"+x"})
    exporter.finish_exporting()
    assert [line[:1] for line in file.getvalue().splitlines()] == [b"'", b"'"]


def test_no_format_passes_control_characters_to_a_terminal(serve, run):
    site = serve({"/": html("<b>shop\x1b]0;title\x07\x9b2J</b>")})
    ours, terminal = os.openpty()
    targets = ["-:csv", f"{os.ttyname(terminal)}:jsonl"]
    for words in (
        scrape(site, "out", "-O", targets[0], "-O", targets[1]),
        ("export", "out", "items", "-o-:xml"),
    ):
        command = [sys.executable, "-m", "webcrawl", *map(str, words)]
        subprocess.run(command, cwd=run.folder, env=run.env, stdout=terminal, check=True)
    shown = b""
    while shown.count(b"2J") < 3:
        shown += os.read(ours, 65536)
    os.close(terminal)
    os.close(ours)
    assert not set(shown.decode()) & set("\x1b\x07\x9b")


def test_export_says_what_the_last_run_lacks_and_spares_a_file_after_a_failed_one(serve, run):
    site, file = serve({"/": linking("/2") + "<b>1</b>", "/2": text("no", 403)}), run.folder / "rows.csv"
    run(*scrape(site, "out"))
    assert (run("export", "out", "items", "-o", file).code, values_in(file)) == (4, ["value", "1"])
    site.routes["/"] = text("no", 403)
    run(*scrape(site, "out"))
    assert (run("export", "out", "items", "-o", file).code, values_in(file)) == (1, ["value", "1"])


@pytest.mark.parametrize(
    ("written", "size_after", "expected"),
    [(b"a\nb\n", 8, b"a\nb\nc\n"), (b"b\na", None, b"a\nb\nc\n"), (b"a\nother\n", None, b"a\nother\na\nb\nc\n")],
)
def test_a_run_that_format_2_began_replaces_its_own_rows_and_no_others(tmp_path, written, size_after, expected):
    (file := tmp_path / "all.txt").write_bytes(b"old\n" + written)
    with Store.claim(tmp_path / "out", "follow") as store:
        store.set_meta(f"added to {file}", (1, 4, size_after))
        Delivery(store, 1).append(file, io.BytesIO(b"a\nb\nc\n"), None, has_lines=True)
    assert file.read_bytes() == b"old\n" + expected
