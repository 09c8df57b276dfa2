"""Memory over 500 rendered pages: the crawler, Playwright and Chromium together. Linux only."""

import re
import sqlite3
import subprocess
import tempfile
import time
from collections import defaultdict
from contextlib import closing, suppress
from pathlib import Path
from statistics import median

import servers
from measuring import ENVIRONMENT, UNPACED, WEBCRAWL

PAGES = 500
_APP = f"""const n = +location.pathname.slice(1);
const rows = Array.from({{length: 200}}, (_, k) => `<p>Row ${{k}} of ${{n}}`);
const links = [1, 2, 3].map(k => `<a href="/${{(3 * n + k) % {PAGES}}}">on</a>`);
fetch("/data").then(reply => reply.text()).then(text => root.innerHTML = text + rows.join("") + links.join(""));"""


def _route(_host: str, path: str) -> tuple[float, servers.Reply]:
    fixed = {"/app.js": (200, "text/javascript", _APP.encode(), ""), "/data": (200, "text/plain", b"Loaded", "")}
    page = (200, "text/html", b"<!doctype html><div id=root></div><script src=/app.js></script>", "")
    return 0, fixed.get(path) or (servers.MISSING if path == "/robots.txt" else page)


def _proportional_mb(pid: int) -> float:
    """Of a process and its descendants, with shared pages counted once."""
    with suppress(OSError, IndexError):
        own = int(re.findall(r"^Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.M)[0]) / 1024
        children = [
            child for file in Path(f"/proc/{pid}/task").glob("*/children") for child in file.read_text().split()
        ]
        return own + sum(_proportional_mb(int(child)) for child in children)
    return 0.0


def rendering() -> bool:
    samples, began = defaultdict(list), time.perf_counter()
    with (
        servers.scripted(_route) as (url,),
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            [*WEBCRAWL, "follow", f"{url}0", "--out", folder, "--render", "always", *UNPACED], env=ENVIRONMENT
        ) as crawl,
    ):
        time.sleep(5)
        while crawl.poll() is None:
            with closing(sqlite3.connect(Path(folder, "crawl.sqlite"))) as db:
                done = db.execute("SELECT count(*) FROM pages").fetchone()[0]
            samples[done // 100].append(_proportional_mb(crawl.pid))
            time.sleep(2)
    levels = [median(samples[hundred]) for hundred in range(PAGES // 100)]
    print(
        f"{PAGES} rendered pages in {time.perf_counter() - began:.0f} s; median MB in each hundred:",
        *map(round, levels),
    )
    return crawl.returncode == 0 and levels[-1] < 1.15 * levels[1]
