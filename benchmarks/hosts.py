"""Many hosts: slow and paused ones do not hold up the rest, and workers add throughput."""

import sqlite3
import subprocess
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import servers
from measuring import ENVIRONMENT, UNPACED, WEBCRAWL, measure

HOSTS = 50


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


def workers() -> bool:
    """Throughput of a shared crawl, and the most memory that Redis needed for it."""
    import redis

    pages, port = 100, servers.free_port()
    url = f"redis://127.0.0.1:{port}/0"
    quietly = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "env": ENVIRONMENT}
    print(f"{HOSTS} hosts of {pages} pages, 200 ms added to each response")
    with servers.scripted(servers.generated(pages, wait=0.2), HOSTS) as urls:
        for count in (0, 1, 2, 4):
            with ExitStack() as stack:
                folder = stack.enter_context(tempfile.TemporaryDirectory())
                server = [
                    servers.program("redis-server", "redis-server"),
                    "--bind",
                    "127.0.0.1",
                    "--port",
                    str(port),
                    "--dir",
                    folder,
                ]
                for command in [server, *[[*WEBCRAWL, "worker", url]] * count]:
                    stack.callback(stack.enter_context(subprocess.Popen(command, **quietly)).terminate)
                    servers.wait_for(port)
                client = stack.enter_context(redis.Redis.from_url(url))
                before = client.info()["used_memory"]
                seconds = measure(
                    [*WEBCRAWL, "follow", *urls, "--out", f"{folder}/out", *UNPACED, *["--redis", url] * bool(count)]
                ).seconds
                grown = client.info()["used_memory_peak"] - before
            shared = f"{count} workers, Redis grew by at most {grown / 2**20:.1f} MB" if count else "no Redis"
            print(f"  {HOSTS * pages / seconds:5.0f} pages/s  {shared}", flush=True)
    return True
