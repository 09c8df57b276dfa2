"""Time and memory of the report, a check's closing and the graph: python benchmarks/outputs.py [--pages N]"""

import argparse
import random
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from webcrawl.check.exemptions import Exemptions
from webcrawl.check.options import CheckOptions
from webcrawl.check.verdict import conclude_check
from webcrawl.crawl.summary import Summary
from webcrawl.exports.graph import write_graph
from webcrawl.options.starts import Starts
from webcrawl.report.page import write_report
from webcrawl.report.summary import summarize
from webcrawl.store.database import Store
from webcrawl.store.runs import begin_run
from webcrawl.web.known_secrets import KnownSecrets
from webcrawl.web.scope import Scope

LINKS_ON_A_PAGE = 30


def build(folder: Path, pages: int) -> None:
    """The store of a site with two levels of folders, whose pages link to each other at random."""
    random.seed(0)
    ids = range(1, pages + 1)
    with Store.claim(folder, "check") as store:
        begin_run(store, "", "", {})
        store.db.executemany(
            """INSERT INTO urls (id, url, depth, start, run, state, outcome, status)
               VALUES (?, ?, ?, ?, 1, 2, 'fetched', 200)""",
            ((n, f"http://site.test/part{n.bit_length()}/{n % 20}/{n}.html", n.bit_length(), n == 1) for n in ids),
        )
        store.db.execute(
            """INSERT INTO pages (url_id, fetched, recipe, content_type, size, title, request_head, response_head,
                                  facts)
               SELECT id, 0, '', 'text/html', 20000, 'Page ' || id, '', '', '{"tags": []}' FROM urls"""
        )
        links = ((n, *link) for n in ids for link in enumerate(random.sample(ids, min(LINKS_ON_A_PAGE, pages))))
        store.db.executemany("INSERT INTO links VALUES (?, ?, ?, 'link', 1, 'a link', NULL, NULL)", links)
        store.commit()


def report(store: Store, summary: Summary) -> None:
    write_report(store, summary, KnownSecrets())


def check(store: Store, summary: Summary) -> None:
    conclude_check(store, summary, Scope(), Starts(), Exemptions(), CheckOptions.read({}))


def graphml(store: Store, summary: Summary) -> None:
    write_graph(store, store.folder / "graph.graphml")


def measure(step: Callable[[Store, Summary], None], folder: Path) -> str:
    with Store(folder) as store:
        summary = summarize(store, Scope())
        started = time.process_time()
        step(store, summary)
        seconds = time.process_time() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return f"{step.__name__:10}{seconds:>12.2f}{peak / 1e6:>9.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100_000)
    pages = parser.parse_args().pages
    print(f"{'step':10}{'CPU seconds':>12}{'peak MB':>9}")
    # A process for each step, since peak memory never falls.
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        pool.submit(build, Path(folder), pages).result()
        for step in (report, check, graphml):
            print(pool.submit(measure, step, Path(folder)).result(), flush=True)


if __name__ == "__main__":
    main()
