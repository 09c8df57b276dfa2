"""Neither a closed site nor a damaged file costs the user the copy."""

import os
import signal
import sqlite3
import uuid
from contextlib import closing

import pytest

from tests.support.sites import Answer, html, linking, moved
from webcrawl.files.names import extended

PATHS = [f"/p{n}" for n in range(12)]
FILM = bytes(range(256)) * 8000
CLOSED = html("Back soon")


def book(edition="first", paths=PATHS):
    return {"/": linking(*paths)} | {path: html(f"{edition} edition of {path}") + linking("/") for path in paths}


def bot_check(_):
    return html(f"Checking your browser. Ray {uuid.uuid4().hex}<script src=/c/{uuid.uuid4().hex}.js></script>")


def sql(out, statement):
    with closing(sqlite3.connect(out / "crawl.sqlite")) as db, db:
        return db.execute(statement).fetchall()


def every_address(site):
    return " ".join(site.url + path for path in ("/", *PATHS))


@pytest.mark.parametrize(
    ("closed", "start"),
    [
        ({"*": CLOSED}, None),
        ({"*": ""}, None),
        ({"*": moved("/closed"), "/closed": CLOSED}, None),
        ({"/": linking(*PATHS)}, None),
        ({"*": bot_check}, every_address),
        ({"*": lambda asked: moved(f"/closed?from={asked.target}"), "/closed": CLOSED}, every_address),
    ],
)
def test_a_closed_site_changes_nothing_however_often_and_the_next_update_is_whole(serve, run, closed, start):
    site = serve(book(), etags=True)
    start = start(site) if start else site.url
    first = run.crawl("mirror", start)
    before, bodies = first.files(), sql(first.out, "SELECT digest FROM bodies ORDER BY 1")
    site.routes = closed
    for _ in range(2):
        held = run.crawl("mirror", start, prune="yes")
        assert (held.code, held.files(), "prune=force" in held.stderr) == (4, before, True)
    assert sql(first.out, "SELECT digest FROM bodies ORDER BY 1") == bodies
    site.routes = book() | {"/p3": html("revised")}
    back = run.crawl("mirror", start, prune="yes")
    assert (back.code, back.files()) == (0, run.crawl("mirror", start, out="fresh").files())
    assert [item["url"] for item in back.items if item["change"] != "unchanged"] == [f"{site.url}/p3"]


def test_a_start_page_that_redirects_to_an_outage_keeps_its_body(serve, run):
    site = serve(book())
    before = run.crawl("mirror", site.url).files()
    site.routes = {"*": moved("/closed"), "/closed": Answer(status=403)}
    failed = run.crawl("mirror", site.url, prune="yes")
    assert (failed.code, failed.files()) == (1, before)
    assert sql(failed.out, "SELECT count(digest) FROM pages") == [(len(before),)]


def test_other_options_do_not_hide_that_the_site_is_closed(serve, run):
    site = serve(book())
    before = run.crawl("mirror", site.url).files()
    assert run.crawl("mirror", site.url, depth=0).code == 0
    assert run.crawl("mirror", site.url).code == 0
    site.routes = {"*": CLOSED}
    held = run.crawl("mirror", site.url, depth=3)
    assert (held.code, held.files()) == (4, before)


def test_a_site_that_closes_near_the_end_of_an_update(serve, run):
    paths = [f"/p{n}" for n in range(40)]
    site = serve(book(paths=paths))
    before = run.crawl("mirror", site.url).files()
    site.routes |= dict.fromkeys(paths[-7:], CLOSED)
    held = run.crawl("mirror", site.url, concurrency=1)
    assert (held.code, held.files()) == (4, before)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_update_that_is_stopped_while_the_site_is_closed(serve, run, stop):
    paths = [f"/p{n}" for n in range(70)]
    site = serve(book(paths=paths))
    start = " ".join(site.url + path for path in ("/", *paths))
    before = run.crawl("mirror", start).files()
    site.routes, site.log = {"*": Answer(CLOSED, pause=0.03)}, []
    stopped = run.interrupt("mirror", start, stop, lambda: len(site.log) > 35, prune="yes", concurrency=1)
    assert stopped.files() == before
    assert sql(stopped.out, "SELECT count(*) FROM previous") > [(0,)]
    site.routes = book(paths=paths)
    back = run.crawl("mirror", start, prune="yes", concurrency=1)
    assert (back.code, back.files()) == (0, before)


@pytest.mark.parametrize("paths", [PATHS, [f"/new{path}" for path in PATHS]])
def test_a_redesign_is_applied(serve, run, paths):
    site = serve(book())
    run.crawl("mirror", site.url)
    site.routes = book("second", paths)
    result = run.crawl("mirror", site.url, prune="yes")
    assert (result.code, [b"second" in body for body in result.files().values()].count(True)) == (0, len(PATHS))
    assert sql(result.out, "SELECT count(*) FROM bodies") == [(len(PATHS) + 1,)]


def test_force_accepts_a_site_that_shrank(serve, run):
    site = serve(book())
    run.crawl("mirror", site.url)
    site.routes = book(paths=PATHS[:1])
    assert run.crawl("mirror", site.url).code == 4
    forced = run("mirror", "--prune", "force", site.url, "--out", "out", "--delay", "0")
    assert (forced.code, len(forced.files())) == (0, 2)
    assert run.crawl("mirror", site.url).code == 0


@pytest.fixture
def cinema(serve, run):
    site = serve({"/": linking("/film.bin"), "/film.bin": Answer(FILM, "application/octet-stream")}, etags=True)
    first = run.crawl("mirror", site.url)
    (stored,) = (first.out / "bodies").iterdir()
    return site, first.files(), first.out / first.item("/film.bin")["path"], stored


def overwrite_start(file):
    with file.open("r+b") as opened:
        opened.write(b"edit")


def test_edited_files_are_written_again_from_the_store(run, cinema):
    site, before, film, stored = cinema
    overwrite_start(film)
    overwrite_start(film.with_name("index.html"))
    assert stored.read_bytes() == FILM
    assert (run.crawl("mirror", site.url).files(), site.log[-1].status) == (before, 304)


def test_damaged_bodies_are_fetched_again_even_if_they_are_not_due(run, cinema):
    site, before, film, stored = cinema
    overwrite_start(stored)
    sql(run.folder / "out", "UPDATE bodies SET data = x'00' WHERE data NOT NULL")
    film.unlink()
    film.with_name("index.html").unlink()
    assert (run.crawl("mirror", site.url, refresh="due").files(), stored.read_bytes()) == (before, FILM)


def test_a_body_that_cannot_be_had_again_is_named_and_crashes_nothing(run, cinema):
    site, _, film, stored = cinema
    film.unlink()
    stored.unlink()
    assert "1 body is missing" in run("export", "out", "warc", "-o", "a.warc").stderr
    del site.routes["/film.bin"]
    assert "the stored body is missing" in run.crawl("mirror", site.url, warc="yes").stderr


def test_a_hard_link_of_format_1_is_parted_from_the_store(run, cinema):
    site, _, film, stored = cinema
    film.unlink()
    os.link(stored, film)
    sql(run.folder / "out", "UPDATE bodies SET modified = NULL")
    run.crawl("mirror", site.url)
    assert (film.samefile(stored), film.read_bytes(), stored.read_bytes()) == (False, FILM, FILM)


def test_windows_paths_get_their_long_form():
    assert extended(r"C:\out") == extended(r"\\?\C:\out") == r"\\?\C:\out"
    assert extended(r"\\host\share\out") == r"\\?\UNC\host\share\out"
