"""A whole mirror beside wget, wget2 and plain Scrapy: interleaved runs, medians, and a check of what each saved."""

import re
import shutil
import sys
import tempfile
from collections import defaultdict
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from statistics import median

import servers
from measuring import UNPACED, WEBCRAWL, measure

DOCS = Path("/usr/share/doc")
RUNS = 3
_WGET_MET_A_404 = (0, 8)


def commands(url: str, out: Path) -> dict[str, list[object]]:
    flags = ["-q", "-r", "-k", "-p", "-E", "-P", out]
    return {
        "webcrawl": [*WEBCRAWL, "mirror", url, "--out", out, *UNPACED],
        "wget": [servers.program("wget", "wget"), *flags, "-l", "inf", url],
        "wget2": [servers.program("wget2", "wget2"), *flags, "-l", "0", "--max-threads=8", url],
        "plain Scrapy": [sys.executable, Path(__file__).with_name("plain_scrapy.py"), url, out],
    }


def pages_in(out: Path) -> set[str]:
    """The saved pages, whatever each tool calls the host's folder and a query."""
    files = (file.relative_to(out).as_posix() for file in out.glob("*/**/*.html"))
    return {re.sub(r"^(site/)?(127[^/]*/)?|([?@].*)|\.html", "", name) for name in files}


def compare(
    title: str, site: AbstractContextManager[str], tools: list[str], *, update: bool = False
) -> dict[str, float]:
    seconds, saved = defaultdict(list), {}
    with site as url, tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "out")
        for _ in range(RUNS):
            for tool in tools:
                command = commands(url, out)[tool]
                seconds[tool].append(measure(command, accept=_WGET_MET_A_404).seconds)
                saved[tool] = pages_in(out)
                if update and tool == "webcrawl":
                    seconds["webcrawl, updating"].append(measure(command).seconds)
                shutil.rmtree(out)
    print(f"{title}: {len(saved['webcrawl']):,} pages")
    for tool, times in seconds.items():
        difference = saved.get(tool, saved["webcrawl"]) ^ saved["webcrawl"]
        pages = f"differs in {len(difference)} pages, such as {min(difference)}" if difference else "same pages"
        print(f"  {tool:20}{median(times):7.2f} s  ({min(times):.2f} to {max(times):.2f})  {pages}")
    return {tool: median(times) for tool, times in seconds.items()}


def verdict(what: str, ratio: float, holds: bool) -> bool:
    print(f"  {'holds ' if holds else 'MISSED'} {what}: {ratio:.2f}", flush=True)
    return holds


@contextmanager
def _with_latency(root: Path):
    with servers.scripted(servers.folder(root, wait=0.05)) as (url,):
        yield url


def docs(path: str, package: str) -> Path:
    if not (DOCS / path).is_dir():
        raise SystemExit(f"this benchmark needs the Debian package {package}")
    return DOCS / path


def apache() -> bool:
    site = _with_latency(docs("apache2-doc/manual", "apache2-doc"))
    took = compare("Apache manual, 50 ms added", site, ["webcrawl", "wget2"])
    ratio = took["webcrawl"] / took["wget2"]
    return verdict("at most 1.10 x wget2's time", ratio, ratio <= 1.1)


def python() -> bool:
    site = servers.nginx(docs("python3.11/html", "python3.11-doc"))
    took = compare("Python docs, nginx", site, ["webcrawl", "wget", "wget2", "plain Scrapy"], update=True)
    scrapy, wget, update = (took[tool] / took["webcrawl"] for tool in ("plain Scrapy", "wget", "webcrawl, updating"))
    return all(
        [
            verdict("7 x faster than plain Scrapy", scrapy, scrapy >= 7),
            verdict("1.5 x faster than wget", wget, wget >= 1.5),
            verdict("an update in under half the time", update, update < 0.5),
        ]
    )


def postgresql() -> bool:
    site = servers.nginx(docs("postgresql-doc-15/html", "postgresql-doc-15"))
    took = compare("PostgreSQL docs, nginx", site, ["webcrawl", "wget", "wget2", "plain Scrapy"])
    ratio = took["plain Scrapy"] / took["webcrawl"]
    return verdict("2.5 x faster than plain Scrapy", ratio, ratio >= 2.5)


def scale() -> bool:
    costs = defaultdict(list)
    for _ in range(RUNS):
        for pages in (10_000, 100_000):
            with servers.scripted(servers.generated(pages)) as (url,), tempfile.TemporaryDirectory() as folder:
                cost = measure(commands(url, Path(folder))["webcrawl"])
                if len(pages_in(Path(folder))) != pages + 1:
                    raise SystemExit(f"the mirror of {pages:,} pages is not whole")
                costs[pages].append(
                    (1000 * cost.seconds / pages, cost.peak_mb, Path(folder, "crawl.sqlite").stat().st_size / pages)
                )
    print("Generated pages of 30 links")
    small, large = ([median(column) for column in zip(*runs, strict=True)] for runs in costs.values())
    for pages, (milliseconds, peak_mb, stored) in zip(costs, (small, large), strict=True):
        print(
            f"  {pages:7,} pages: {milliseconds:.2f} ms and {stored:,.0f} bytes stored for each, peak {peak_mb:.0f} MB"
        )
    time, memory = large[0] / small[0], large[1] / small[1]
    return all(
        [
            verdict("time for each page at most 1.25 x", time, time <= 1.25),
            verdict("peak memory at most 1.5 x", memory, memory <= 1.5),
        ]
    )
