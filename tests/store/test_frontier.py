"""The frontier, on a real store and with no crawl."""

import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st
from networkx import DiGraph, single_source_shortest_path_length

from tests.support.stores import HOME, fetched, open_run, pending, take
from webcrawl.web.links import Link

PAGES = [HOME, *(f"{HOME}{name}" for name in "abcdefg")]
SITES = st.fixed_dictionaries({page: st.lists(st.sampled_from(PAGES), unique=True, max_size=3) for page in PAGES})


@settings(max_examples=60)
@given(SITES, st.integers(0, 4), st.randoms(use_true_random=False))
def test_any_order_of_fetching_gives_each_page_within_depth_once_at_its_distance(site, depth, chance):
    asked = []
    with tempfile.TemporaryDirectory() as folder, open_run(Path(folder), depth=depth) as run:
        while jobs := pending(run):
            assert run.frontier.pending == len(jobs)
            asked.append((job := chance.choice(jobs)).url)
            run.recorder.record(fetched(job, *site[job.url]))
        depths = dict(run.store.db.execute("SELECT url, depth FROM latest WHERE outcome = 'fetched'").fetchall())
    assert depths == single_source_shortest_path_length(DiGraph(site), HOME, cutoff=depth)
    assert sorted(asked) == sorted(depths)


def test_what_the_rules_refuse_is_listed_with_its_cause(tmp_path):
    with open_run(tmp_path, deny="private") as run:
        run.recorder.record(fetched(take(run, HOME), "/a", "/private", "http://other.example/"))
        causes = dict(run.store.db.execute("SELECT url, cause FROM latest WHERE outcome = 'outside'").fetchall())
        assert [job.url for job in pending(run)] == [f"{HOME}a"]
        assert causes == {f"{HOME}private": "pattern", "http://other.example/": "other_site"}


def test_a_spiders_request_is_pending_at_once_and_only_once(tmp_path):
    with open_run(tmp_path) as run:
        link, source = Link(f"{HOME}a", request="{}"), take(run, HOME)
        assert [run.frontier.add_request(link, source) for _ in range(2)] == [True, False]
        assert [(job.url, job.depth, job.request) for job in run.frontier.requested] == [(f"{HOME}a", 1, "{}")]
