"""What a whole site and its past runs show, on a real store whose visits the tests make up."""

import random
import sqlite3
from contextlib import closing
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.stores import HOME, fetched, open_run, pending
from webcrawl.changes import news
from webcrawl.changes.differences import Differences
from webcrawl.store import history
from webcrawl.store.database import Store
from webcrawl.web import schedule

NAMES = "abcdef"


def update(folder, page, *, keep=10, names=NAMES):
    """Run once over a home page and the pages `names`. Return the news, as {name: passages}."""
    with open_run(folder, ends=True) as run:
        while jobs := pending(run):
            for job in jobs:
                name = job.url.removeprefix(HOME)
                run.recorder.record(fetched(job, *(() if name else names), body=page(name).encode()))
        news.review(run.store, run.run)
        history.tidy(run.store, keep)
        run.store.bodies.sweep()
        return {page.url.removeprefix(HOME): page.passages for page in news.stored_news(run.store)}


def framed(footer, content=lambda name: ""):
    return lambda name: f"<main><h1>Page {name}</h1><p>{content(name)}</main><footer>{footer(name)}</footer>"


def test_what_differs_on_every_page_in_its_own_way_is_noise(tmp_path):
    chance = random.Random(1)
    page = framed(lambda _: f"Kävijä {chance.randrange(10**6)}<p>{''.join(chance.choices('aeiklmn', k=9))}")
    assert [update(tmp_path, page) for _ in range(3)] == [{}, {}, {}]
    with Store(tmp_path) as store:
        assert {tuple(row) for row in store.db.execute("SELECT change, interval FROM urls")} == {
            ("unchanged", schedule.FIRST)
        }
        assert store.value("SELECT count(*) FROM history") == 2 * 7


@pytest.mark.parametrize("template", ["<main>{} left</main>", "<main></main><aside>£{}</aside>"])
def test_values_that_change_on_every_page_in_every_run_stay_news(tmp_path, template):
    numbers = count()
    found = [update(tmp_path, lambda _: template.format(next(numbers))) for _ in range(5)]
    assert list(map(len, found)) == [0, 7, 7, 7, 7]


def test_a_change_in_the_footer_is_given_once_though_it_stands_beside_noise(tmp_path):
    chance = random.Random(1)
    update(tmp_path, framed(lambda _: f"Call 555 1234. Page: {chance.randrange(999)}ms"))
    page = framed(lambda _: f"Call 555 1299. Page: {chance.randrange(999)}ms", lambda name: "New" * (name == "c"))
    found = update(tmp_path, page)
    assert {name: [(each.new[:13], each.pages) for each in passages] for name, passages in found.items()} == {
        "": [("Call 555 1299", 7)],
        "c": [("New", 1)],
    }


def test_a_change_in_the_footer_is_not_lost_beside_a_counter_of_unknown_kind(tmp_path):
    numbers = count()
    for _ in range(3):
        update(tmp_path, framed(lambda _: f"Call 555 1234. Kävijä {next(numbers)}"))
    ((passage,),) = update(tmp_path, framed(lambda _: f"Call 555 1299. Kävijä {next(numbers)}")).values()
    assert ("1299" in passage.new, passage.pages) == (True, 7)


def test_a_page_that_is_asked_later_does_not_give_the_sites_change_again(tmp_path):
    update(tmp_path, framed(lambda _: "Call 1234"))
    assert len(update(tmp_path, framed(lambda name: "Call 1234" if name == "f" else "Call 1299"))) == 1
    assert update(tmp_path, framed(lambda _: "Call 1299")) == {}


def test_words_in_the_frame_that_change_on_several_pages_at_every_look_become_noise(tmp_path):
    tips = ["Rest", "Walk", "Swim", "Read", "Sing", "Sing", "Row"]
    found = [update(tmp_path, framed(lambda name, tip=tip: f"{tip}{name}" * (name in [*"abc"]))) for tip in tips]
    assert list(map(len, found)) == [0, 3, 3, 0, 0, 0, 3]


@pytest.mark.parametrize(
    ("template", "names"), [("Soup of the day: {word}", "a"), ("{n} left", "abc"), ("Next fair: {n} May", NAMES)]
)
def test_a_notice_a_number_or_a_date_in_the_frame_stays_news_however_often_it_changes(tmp_path, template, names):
    def footer(name, run):
        is_changing = name in [*names]
        return template.format(word="abcde"[run], n=1 + run + 4 * names.index(name)) if is_changing else ""

    found = [update(tmp_path, framed(lambda name, run=run: footer(name, run))) for run in range(5)]
    assert list(map(len, found)) == [0, *[len(names)] * 4]


def test_noise_does_not_push_real_versions_out_of_the_history(tmp_path):
    tokens = count()
    for price in (1, 2, 2, 2, 2, 3, 3):
        update(tmp_path, lambda _, price=price: f"<p>£{price}<!-- {next(tokens)} -->", keep=2, names="")
    with Store(tmp_path) as store:
        differences = Differences.since(store, 0)
        assert ([page.passages[0][:2] for page in differences.changes], differences.gaps) == ([("£1", "£3")], [])


def test_a_version_that_is_no_longer_kept_is_named(tmp_path):
    for price in range(4):
        update(tmp_path, lambda _, price=price: f"<p>£{price}", keep=1, names="")
    with Store(tmp_path) as store:
        differences = Differences.since(store, 0)
        assert [page.passages[0][:2] for page in differences.changes] == [("£2", "£3")]
        assert "no longer kept" in str(*differences.gaps)


@settings(max_examples=25)
@given(st.lists(st.tuples(*[st.sampled_from("xyz")] * 2, st.booleans()), min_size=2, max_size=7), st.integers(0, 3))
def test_every_kept_version_comes_back_though_pages_swap_and_revert(tmp_path_factory, steps, keep):
    folder = tmp_path_factory.mktemp("crawl")
    for home, other, token in steps:
        update(
            folder,
            lambda name, a=home, b=other, t=token: f"<p>{(b if name else a) * 99}<!--{t}-->",
            keep=keep,
            names="a",
        )
        with Store(folder) as store:
            kept = {digest for (digest,) in store.db.execute("SELECT digest FROM history WHERE digest NOT NULL")}
            assert all(history.body(store, digest) for digest in kept)
            assert store.value("SELECT count(*) FROM bodies") <= 2
            assert {digest for (digest,) in store.db.execute("SELECT digest FROM deltas")} <= kept


def test_what_a_killed_run_found_is_news_of_the_run_that_takes_its_place(tmp_path):
    for price in (1, 2):
        update(tmp_path, lambda _, price=price: f"<p>£{price}", names="")
    with closing(sqlite3.connect(tmp_path / "crawl.sqlite")) as db, db:
        db.execute("UPDATE runs SET state = 'unfinished', recipe = 'other options' WHERE id = 2")
    assert update(tmp_path, lambda _: "<p>£2", names="") == {"": [("£1", "£2", 1)]}
