"""`webcrawl batch`: its speed on large mirrors, its cost for each small site, and its memory. Linux only."""

import csv
import os
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import servers
import speed
from measuring import ENVIRONMENT, UNPACED, WEBCRAWL, measure, proportional_mb
from released import released
from speed import verdict

MIRRORS = 12
SMALL_SITE = 10  # pages


@contextmanager
def _listed(urls: list[str]) -> Iterator[tuple[Path, Path]]:
    """A file of the URLs, and a folder that is yet to be made."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "sites.txt").write_text("\n".join(urls))
        yield Path(folder, "sites.txt"), Path(folder, "out")


def _batch(sites: Path, out: Path, *options: str) -> list[object]:
    return [*WEBCRAWL, "batch", sites, "--spider", "mirror", "--out", out, *options]


def _expect_pages(out: Path, each: int) -> None:
    with (out / "batch.csv").open(encoding="utf-8-sig") as file:
        if {row["pages"] for row in csv.DictReader(file)} != {str(each)}:
            raise SystemExit(f"not every job has {each} pages")


def mirrors() -> bool:
    """The same sites as a batch, as a batch on one core, and as one crawl of the released version."""
    seconds, files = defaultdict(list), set()
    with servers.nginx(speed.docs("postgresql-doc-15/html", "postgresql-doc-15"), MIRRORS) as url:
        for _ in range(speed.RUNS):
            for name in ("batch", "batch on one core", "released, one crawl"):
                with _listed([url.replace(".1:", f".{n + 1}:") for n in range(MIRRORS)]) as (sites, out):
                    command = _batch(sites, out, *UNPACED)
                    if name == "batch on one core":
                        command = ["taskset", "--cpu-list", min(os.sched_getaffinity(0)), *command]
                    elif name != "batch":
                        command = [*released(), "mirror", "--start-file", sites, "--out", out, *UNPACED]
                    seconds[name].append(measure(command).seconds)
                    files.add(sum(1 for _ in out.glob("**/site/*/*")))
    print(f"{MIRRORS} mirrors of the PostgreSQL docs, {' or '.join(map(str, files))} files")
    for name, times in seconds.items():
        print(f"  {name:22}{median(times):7.1f} s  ({min(times):.1f} to {max(times):.1f})")
    batch, one_core, before = map(median, seconds.values())
    return (
        verdict("at most released's time", batch / before, batch <= before)
        & verdict("1.7 x as fast as on one core", one_core / batch, one_core / batch >= 1.7)
        & (len(files) == 1)
    )


def sites() -> bool:
    costs = defaultdict(list)
    with servers.scripted(servers.generated(SMALL_SITE), 1000) as urls:
        for _ in range(speed.RUNS):
            for count in (100, 1000):
                with _listed(urls[:count]) as (listed, out):
                    costs[count].append(1000 * measure(_batch(listed, out, *UNPACED)).seconds / count)
                    _expect_pages(out, SMALL_SITE + 1)
    for count, times in costs.items():
        print(f"{count:,} sites of {SMALL_SITE} pages: {median(times):.0f} ms for each")
    ratio = median(costs[1000]) / median(costs[100])
    return verdict("time for each at most 1.25 x", ratio, ratio <= 1.25)


def memory() -> bool:
    """At the default pace, with the usual number of jobs at once, and with all of them at once."""
    peaks = []
    with servers.scripted(servers.generated(SMALL_SITE), 500) as urls:
        for options in ([], ["--jobs", "500"]):
            with _listed(urls) as (listed, out):
                began, peak = time.perf_counter(), 0.0
                with subprocess.Popen([*map(str, _batch(listed, out, "--quiet", *options))], env=ENVIRONMENT) as batch:
                    while batch.poll() is None:
                        peak = max(peak, proportional_mb(batch.pid))
                        time.sleep(1)
                _expect_pages(out, SMALL_SITE + 1)
            print(f"500 paced sites {' '.join(options)}: {time.perf_counter() - began:.0f} s, at most {peak:.0f} MB")
            peaks.append(peak)
    return verdict("at most 2 GB", max(peaks) / 1024, max(peaks) <= 2048)
