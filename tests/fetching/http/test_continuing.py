"""Downloads that are cut."""

import gzip
import hashlib
import random
import signal
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scrapy import Request
from scrapy.exceptions import ResponseDataLossError

from tests.support.wire import Downloads, Last, Wire, answer, ranged
from webcrawl.fetching.state import META_KEY, Fetch, Keep, fetch_of
from webcrawl.web.ranges import place_of_rest, validator

FILE = "Content-Type: application/zip"
OLD, NEW = (random.Random(seed).randbytes(3 * 2**20) for seed in (1, 2))
MONDAY, TUESDAY = "Mon, 01 Jan 2024 00:00:00 GMT", "Tue, 02 Jan 2024 00:00:00 GMT"


@pytest.fixture(scope="module")
def wire():
    with Wire() as server:
        yield server


def content(download, url, tries):
    request = Request(url, meta={META_KEY: Fetch(keep=Keep.ALL)})
    for _ in range(tries):
        with suppress(ResponseDataLossError):
            response = download(request)
            aside = fetch_of(request).large_body
            body = aside.file.read_bytes() if aside else response.body
            assert (response.status, response.headers["Content-Length"]) == (200, b"%d" % len(body))
            assert not aside or aside.digest == hashlib.sha256(body).hexdigest()
            return body
    return None


@settings(max_examples=40)
@given(
    st.sampled_from([1, 5000, 2**20 + 9]),
    st.lists(st.tuples(st.booleans(), st.floats(0, 1)), max_size=5),
    st.sampled_from([('ETag: "1"', 'ETag: "2"'), (f"Last-Modified: {MONDAY}", f"Last-Modified: {TUESDAY}")]),
    st.booleans(),
)
def test_a_file_is_one_whole_version_wherever_it_is_cut(wire, tmp_path_factory, size, tries, marks, is_careless):
    def reply(head):
        is_new, share = next(script)
        served.append(body := (NEW if is_new else OLD)[:size])
        if is_careless:  # it obeys Range whatever If-Range says
            head = head.replace(*(mark.partition(": ")[2].encode() for mark in (marks[not is_new], marks[is_new])))
        return ranged(head, body, int(share * size), FILE, marks[is_new])

    script, served, wire.reply = iter([*tries, (True, 1), (True, 1)]), [], reply
    with Downloads(folder := tmp_path_factory.mktemp("scratch")) as download:
        assert content(download, wire.url, len(tries) + 2) == served[-1]
    assert not (folder / ".unfinished").exists()


@pytest.mark.parametrize("mark", ['ETag: W/"1"', "X: none", f"Last-Modified: {MONDAY}\r\nDate: {MONDAY}"])
def test_without_a_sure_mark_of_its_version_a_file_starts_again(tmp_path, mark):
    with Wire(lambda head: ranged(head, OLD, 2**21, FILE, mark)) as wire, Downloads(tmp_path) as download:
        assert content(download, wire.url, 2) is None
    assert (b"Range" in wire.heads[1], list(tmp_path.iterdir())) == (False, [])


def test_a_compressed_answer_that_is_cut_is_asked_for_plain(tmp_path):
    def reply(head):
        if b"identity" in head:
            return ranged(head, OLD[:9000], 5000, FILE, 'ETag: "1"')
        return Last(answer(gzip.compress(OLD[:9000]), "Content-Encoding: gzip", 'ETag: "1-gzip"')[:6000])

    with Wire(reply) as wire, Downloads(tmp_path) as download:
        assert content(download, wire.url, 3) == OLD[:9000]


def test_a_rest_must_leave_no_gap_and_be_of_the_same_size():
    first = {"Etag": '"1"', "Content-Length": "100"}
    places = [place_of_rest(first, {"Content-Range": f"bytes {it}"}, 50) for it in ("50-99/100", "0-9/100")]
    assert places == [(50, 100), (0, 100)]
    assert not any(
        place_of_rest(first, {"Content-Range": f"bytes {it}"}, 50) for it in ("51-99/100", "50-99/101", "*/9")
    )
    assert validator({"Last-Modified": MONDAY, "Date": TUESDAY}) == MONDAY


def site_with(file):
    missing = answer(status="404 Not Found")
    return lambda head: file(head) if head.startswith(b"GET /a.zip") else missing


def test_tries_that_get_on_are_not_counted(run):
    with Wire(site_with(lambda head: ranged(head, OLD, 400_000, FILE, 'ETag: "1"'))) as wire:
        result = run.crawl("mirror", wire.url + "a.zip")
    assert (result.code, list(result.files().values()), len(wire.heads)) == (0, [OLD], 1 + 8)
    assert not (result.out / ".unfinished").exists()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_the_next_run_continues(run, stop):
    def is_far_on():
        return any(file.stat().st_size > 2**20 for file in run.folder.glob("out/.unfinished/*"))

    with Wire(site_with(lambda _: answer(OLD, FILE, 'ETag: "1"', "Set-Cookie: s=hush")[: 2**21])) as wire:
        result = run.interrupt("mirror", wire.url + "a.zip", stop, is_far_on)
        assert b"hush" not in next(result.out.glob(".unfinished/*.json")).read_bytes()
        wire.reply = site_with(lambda head: ranged(head, OLD, 2**21, FILE, 'ETag: "1"'))
        wire.heads.clear()
        result = run.crawl("mirror", wire.url + "a.zip")
    assert (result.code, list(result.files().values())) == (0, [OLD])
    assert [b"Range" in head for head in wire.heads if b"a.zip" in head] == [True]
