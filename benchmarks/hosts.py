"""Many hosts: slow and paused ones do not hold up the rest."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import servers
from measuring import WEBCRAWL, measure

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
