"""The recorder, on a real store and with no crawl."""

import pytest

from tests.support.stores import HOME, fetched, open_run, take
from webcrawl.crawl.visit import Download, Visit
from webcrawl.items import StoredItem
from webcrawl.store import listing, pages
from webcrawl.web.reasons import for_status


@pytest.fixture
def opened(tmp_path):
    with open_run(tmp_path) as run:
        yield run


def row_of(run, url):
    return run.store.db.execute("SELECT * FROM urls WHERE url = ?", (url,)).fetchone()


def test_a_visit_brings_its_body_items_and_pending_links(opened):
    visit = fetched(take(opened, HOME), "/a", "/b", body=b"home")
    visit.items.append(StoredItem('{"n": 1}'))
    opened.recorder.record(visit)
    assert pages.read(opened.store, pages.by_url(opened.store, HOME)).body == b"home"
    assert (list(listing.items(opened.store)), opened.frontier.pending, opened.frontier.pages) == ([{"n": 1}], 2, 1)


@pytest.mark.parametrize("step", ["set_links", "spread_from", "count_ended"])
def test_a_visit_that_cannot_be_stored_leaves_only_its_failure(opened, monkeypatch, step):
    opened.recorder.record(fetched(take(opened, HOME), "/a", "/b"))
    usual = getattr(opened.frontier, step)

    def once_and_then_fail(*arguments):
        monkeypatch.undo()
        usual(*arguments)
        raise UnicodeError

    monkeypatch.setattr(opened.frontier, step, once_and_then_fail)
    visit = fetched(take(opened, f"{HOME}a"), "/new", body=b"lost")
    visit.items.append(StoredItem("{}"))
    opened.recorder.record(visit)
    assert row_of(opened, f"{HOME}a")["reason"] == "cannot be stored (UnicodeError)"
    assert (pages.by_url(opened.store, f"{HOME}a"), row_of(opened, f"{HOME}new")) == (None, None)
    assert (list(listing.items(opened.store)), opened.frontier.pending, opened.frontier.pages) == ([], 1, 1)
    opened.recorder.record(fetched(take(opened, f"{HOME}b"), "/new"))
    assert take(opened, f"{HOME}new").referrer == f"{HOME}b"


def test_nothing_is_on_disk_until_the_store_commits(tmp_path):
    with open_run(tmp_path) as killed:
        killed.store.commit()
        killed.recorder.record(fetched(take(killed, HOME), "/a"))
    with open_run(tmp_path) as resumed:
        assert (resumed.is_resumed, resumed.frontier.pending, row_of(resumed, f"{HOME}a")) == (True, 1, None)


@pytest.mark.parametrize(("status", "pending", "change"), [(503, 1, None), (404, 0, "removed")])
def test_a_page_that_fails_for_now_still_leads_where_it_led(tmp_path, status, pending, change):
    with open_run(tmp_path, ends=True) as first:
        for url, links in ((HOME, ["/a"]), (f"{HOME}a", ["/b"]), (f"{HOME}b", [])):
            first.recorder.record(fetched(take(first, url), *links))
    with open_run(tmp_path) as update:
        update.recorder.record(fetched(take(update, HOME), "/a"))
        failed = Visit(job=take(update, f"{HOME}a"), download=Download(status))
        failed.fail(for_status(status))
        update.recorder.record(failed)
        assert (update.frontier.pending, row_of(update, f"{HOME}a")["change"]) == (pending, change)
