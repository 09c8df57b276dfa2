"""Rendering against the released version, and its memory over 500 pages. Linux only."""

import json
import sqlite3
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from statistics import median
from typing import NamedTuple

import servers
import speed
from measuring import ENVIRONMENT, UNPACED, WEBCRAWL, proportional_mb
from released import released

FEW_PAGES, MANY_PAGES = 60, 500


class Cost(NamedTuple):
    seconds: float
    peak_mb: float  # of the crawler, Playwright and Chromium together


def _application(pages: int) -> servers.Route:
    """Each page is empty until its script has fetched some data. Then it has 200 rows and three links."""
    script = f"""const n = +location.pathname.slice(1);
        const rows = Array.from({{length: 200}}, (_, k) => `<p>Row ${{k}} of ${{n}}`).join("");
        const links = [1, 2, 3].map(k => `<a href="/${{(3 * n + k) % {pages}}}">on</a>`).join("");
        fetch("/data").then(reply => reply.text()).then(text => root.innerHTML = text + rows + links);"""
    page = (200, "text/html", b"<!doctype html><div id=root></div><script src=/app.js></script>", "")
    others = {
        "/app.js": (200, "text/javascript", script.encode(), ""),
        "/data": (200, "text/plain", b"Loaded", ""),
        "/robots.txt": servers.MISSING,
    }
    return lambda _host, path: (0, others.get(path, page))


def _memory_during(command: Sequence[str], every: float) -> Iterator[float]:
    """Run a crawl, and give the MB of the crawler, Playwright and Chromium together."""
    with subprocess.Popen([*command, "--render", "always", *UNPACED], env=ENVIRONMENT) as crawl:
        while crawl.returncode is None:
            try:
                crawl.wait(every)
            except subprocess.TimeoutExpired:
                yield proportional_mb(crawl.pid)
    if crawl.returncode:
        raise SystemExit(f"status {crawl.returncode} from {' '.join(command)}")


def _scrape(program: list[str], url: str) -> tuple[Cost, list[tuple[str, str]]]:
    with tempfile.TemporaryDirectory() as folder:
        feed, began = Path(folder, "items.jsonl"), time.perf_counter()
        words = ["scrape", url, "--css", "#root", "--depth", "9", "--out", f"{folder}/out", "-O", str(feed)]
        cost = Cost(peak_mb=max(_memory_during([*program, *words], 0.5)), seconds=time.perf_counter() - began)
        return cost, sorted((item["url"], item["value"]) for item in map(json.loads, feed.read_bytes().splitlines()))


def rendering() -> bool:
    programs = {"released": released(), "webcrawl": WEBCRAWL}
    costs, results = defaultdict(list), []
    with servers.scripted(_application(FEW_PAGES)) as (url,):
        for _ in range(speed.RUNS):
            for name, program in programs.items():
                cost, items = _scrape(program, f"{url}0")
                costs[name].append(cost)
                results.append(items)
    before, now = (Cost(*map(median, zip(*costs[name], strict=True))) for name in programs)
    for name, cost in zip(programs, (before, now), strict=True):
        print(f"{FEW_PAGES} rendered pages, {name}: {cost.seconds:.1f} s, at most {cost.peak_mb:.0f} MB")
    is_whole = sum("Row 199" in text for _, text in results[0]) == FEW_PAGES
    are_equal = is_whole and all(each == results[0] for each in results)
    ratio = before.seconds / now.seconds
    print(f"  {ratio:.2f} times as fast (target: 0.8); the results {'are equal' if are_equal else 'DIFFER'}")
    return are_equal and ratio >= 0.8 and now.peak_mb <= 1.1 * before.peak_mb


def rendering_memory() -> bool:
    samples, began = defaultdict(list), time.perf_counter()
    with servers.scripted(_application(MANY_PAGES)) as (url,), tempfile.TemporaryDirectory() as folder:
        for used in _memory_during([*WEBCRAWL, "follow", f"{url}0", "--out", folder], 1):
            with (
                suppress(sqlite3.OperationalError),  # it is not there yet
                closing(sqlite3.connect(f"file:{folder}/crawl.sqlite?mode=ro", uri=True)) as db,
            ):
                samples[db.execute("SELECT count(*) FROM pages").fetchone()[0] // 100].append(used)
    levels = [median(samples[hundred]) for hundred in range(MANY_PAGES // 100)]
    print(
        f"{MANY_PAGES} rendered pages in {time.perf_counter() - began:.0f} s; median MB in each hundred:",
        *map(round, levels),
    )
    return levels[-1] < 1.15 * levels[1]
