"""Many hosts: slow and paused ones do not hold up the rest, and workers add throughput."""

import sqlite3
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from statistics import median

import servers
import speed
from measuring import ENVIRONMENT, UNPACED, WEBCRAWL, Cost, measure

HOSTS, PAGES = 50, 100


def slow_hosts() -> bool:
    """At the default pace, when do 40 sound hosts finish: beside 10 more like them, and beside 10 troubled ones?"""
    site, refused = servers.generated(20, links=5), set()

    def troubled(host: str, path: str) -> tuple[float, servers.Reply]:
        number, (_, reply) = int(host.rpartition(".")[2]), site(host, path)
        if number <= 5 and path != "/robots.txt" and host not in refused:
            refused.add(host)
            return 0, (429, "text/plain", b"", "Retry-After: 20\r\n")
        return 1.5 * (5 < number <= 10), reply

    finished = []
    for route in (site, troubled):
        with servers.scripted(route, HOSTS) as urls, tempfile.TemporaryDirectory() as folder:
            whole = measure([*WEBCRAWL, "follow", *urls, "--out", folder, "--quiet"]).seconds
            with closing(sqlite3.connect(Path(folder, "crawl.sqlite"))) as db:
                query = (
                    "SELECT max(checked) - (SELECT started FROM runs) FROM urls WHERE CAST(substr(host, 9) AS INT) > 10"
                )
                finished.append(db.execute(query).fetchone()[0])
        kind = "all sound" if route is site else "5 paused for 20 s and 5 slow"
        print(f"{HOSTS} hosts, {kind}: the 40 sound ones finish in {finished[-1]:.1f} s, the crawl in {whole:.1f} s")
    return finished[1] < 1.25 * finished[0]


@contextmanager
def _cluster(workers: int) -> Iterator[str]:
    """The URL of a new Redis that has so many workers."""
    port = servers.free_port()
    url = f"redis://127.0.0.1:{port}/0"
    quietly = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "env": ENVIRONMENT}
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        server = [servers.program("redis-server", "redis-server"), "--bind", "127.0.0.1", "--port", str(port)]
        for command in [[*server, "--dir", folder], *[[*WEBCRAWL, "worker", url]] * workers]:
            stack.callback(stack.enter_context(subprocess.Popen(command, **quietly)).terminate)
            servers.wait_for(port)
        yield url


def _follow(urls: list[str], *more: str) -> tuple[Cost, int]:
    """Its cost, and how many pages it fetched."""
    with tempfile.TemporaryDirectory() as folder:
        cost = measure([*WEBCRAWL, "follow", *urls, "--out", folder, *UNPACED, *more])
        with closing(sqlite3.connect(Path(folder, "crawl.sqlite"))) as db:
            return cost, db.execute("SELECT count(*) FROM pages").fetchone()[0]


def workers() -> bool:
    """Throughput of a shared crawl, and the most memory that Redis needed for it."""
    import redis

    print(f"{HOSTS} hosts of {PAGES} pages, 200 ms added to each response")
    with servers.scripted(servers.generated(PAGES, wait=0.2), HOSTS) as urls:
        for count in (0, 1, 2, 4):
            with _cluster(count) as url, redis.Redis.from_url(url) as client:
                before = client.info()["used_memory"]
                cost, pages = _follow(urls, *["--redis", url] * bool(count))
                grown = client.info()["used_memory_peak"] - before
            shared = f"{count} workers, Redis grew by at most {grown / 2**20:.1f} MB" if count else "no Redis"
            print(f"  {pages / cost.seconds:5.0f} pages/s  {shared}", flush=True)
    return True


def collector() -> bool:
    """Processor time for each page, outputs included. That of a crawl of one page is taken off, as start-up."""
    costs: defaultdict[str, list[float]] = defaultdict(list)
    with servers.scripted(servers.generated(PAGES), HOSTS) as urls, _cluster(2) as url:
        for _ in range(speed.RUNS):
            for name, more in (("alone", ()), ("collector", ("--redis", url))):
                (least, _), (whole, pages) = _follow(urls[:1], "--depth", "0", *more), _follow(urls, *more)
                if pages < HOSTS * PAGES:
                    raise SystemExit(f"{name}: only {pages} pages")
                costs[name].append((whole.processor_seconds - least.processor_seconds) / (pages - 1))
    alone, shared = median(costs["alone"]), median(costs["collector"])
    print(f"{HOSTS} hosts of {PAGES} pages: {alone * 1000:.2f} ms of processor time for each page alone")
    print(f"  {shared * 1000:.2f} ms in a collector, which saturates at {1 / shared:,.0f} pages/s")
    print(f"  {shared / alone:.2f} of a lone crawl's (target: 0.25)")
    return shared <= alone / 4
