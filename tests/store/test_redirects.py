"""Stored redirects, followed to their end."""

import pytest

from webcrawl.store import redirects
from webcrawl.store.database import Store


@pytest.fixture
def store(tmp_path):
    with Store.claim(tmp_path, "follow") as claimed:
        claimed.db.execute("INSERT INTO runs VALUES (2, 0, NULL, 'unfinished', 0, '', '', '{}', NULL, NULL, NULL)")
        yield claimed


def add(store, number, redirect=None, fragment="", run=2):
    store.db.execute(
        "INSERT INTO urls (id, url, run, state, outcome, redirect, fragment) VALUES (?, ?, ?, 2, ?, ?, ?)",
        (number, f"http://a.test/{number}", run, "redirected" if redirect else "fetched", redirect, fragment),
    )


def test_a_long_chain_is_followed_to_its_end_with_the_last_fragment(store):
    for number in range(1, 200):
        add(store, number, number + 1, {3: "early", 150: "late"}.get(number, ""))
    add(store, 200)
    assert redirects.landing(store, 1) == (200, "http://a.test/200", "late")
    assert redirects.landing(store, 200) == (200, "http://a.test/200", "")


def test_a_loop_ends(store):
    for number, following in {1: 2, 2: 3, 3: 2, 4: 4}.items():
        add(store, number, following)
    redirects.tabulate_landings(store)
    assert dict(store.db.execute("SELECT id, landing FROM landings").fetchall()) == {1: 3, 2: 3, 3: 2, 4: 4}


def test_an_earlier_runs_redirect_can_be_left_out(store):
    add(store, 1, 2)
    add(store, 2, 3, run=1)
    add(store, 3)
    assert redirects.landing_of_url(store, "http://a.test/1").id == 3
    assert redirects.landing(store, 1, latest_only=True).id == 2
