"""The outputs of a store that an ordinary spider filled: any scheme, and perhaps no start page."""

import re

import pytest

from webcrawl.exports.graph import write_graph
from webcrawl.exports.links import hosts, write_links
from webcrawl.exports.warc import write_warc
from webcrawl.messages.errors import Exit
from webcrawl.report.page import write_report
from webcrawl.report.summary import summarize
from webcrawl.store import listing
from webcrawl.store.database import Store
from webcrawl.store.runs import begin_run
from webcrawl.web.scope import Scope

OTHER_SCHEMES = ["data:text/html,<script>x</script>", "ftp://a.test/f", "s3://bucket/key", "javascript:x"]


@pytest.fixture
def store(tmp_path):
    with Store.claim(tmp_path, "own") as claimed:
        begin_run(claimed, "", "", {})
        listing.declare_items(claimed, listing.ItemSource.ITEMS, ())
        yield claimed


@pytest.mark.parametrize("urls", [OTHER_SCHEMES[:1], [*OTHER_SCHEMES, "http://a.test/"]])
def test_only_web_and_file_urls_are_linked_and_no_output_fails(store, urls):
    store.db.executemany(
        """INSERT INTO urls (url, run, state, start, retry, outcome, reason, cause)
           VALUES (?, 1, 2, 1, 1, 'failed', 'no answer', 'network')""",
        zip(urls),
    )
    store.set_meta("start_items", [{"n": 1}])
    write_report(store, summarize(store, Scope()))
    write_graph(store, store.folder / "graph.graphml")
    write_links(store, store.folder / "links.csv")
    write_warc(store, store.folder / "crawl.warc")
    report = (store.folder / "report.html").read_text("utf-8")
    assert set(re.findall('<a href="([^#"]+)', report)) == set(hosts(store)) == set(urls) - set(OTHER_SCHEMES)
    assert "data:text/html,&lt;script&gt;" in report


def test_a_run_with_no_start_page_has_failed_only_if_it_has_no_items(store):
    assert summarize(store, Scope()).status is Exit.FAILED
    store.set_meta("start_items", [{"n": 1}])
    assert summarize(store, Scope()).status is Exit.COMPLETE
