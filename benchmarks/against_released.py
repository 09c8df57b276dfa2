"""Everyday jobs, beside the released version and lychee: interleaved runs, and equal results."""

import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import servers
import speed
from measuring import UNPACED, WEBCRAWL, measure
from released import released
from speed import verdict

_FOUND_PROBLEMS = (0, 2, 3)  # lychee's status, and ours


def _docs() -> Path:
    return speed.docs("python3.11/html", "python3.11-doc")


def _both(*words: object) -> dict[str, list[object]]:
    return {"webcrawl": [*WEBCRAWL, *words], "released": [*released(), *words]}


@contextmanager
def _compared(
    title: str, commands: dict[str, list[object]], *, accept: tuple[int, ...] = (0,), runs: int = 0
) -> Iterator[tuple[dict[str, float], Path]]:
    """The median seconds, and a folder with a folder for each command: what its last run left, and its `stdout`."""
    costs = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(runs or speed.RUNS):
            for name, command in commands.items():
                shutil.rmtree(own := Path(folder, name), ignore_errors=True)
                own.mkdir()
                with (own / "stdout").open("wb") as out:
                    costs[name].append(
                        measure(command, accept=accept, folder=own, stdout=out, stderr=subprocess.DEVNULL)
                    )
        print(title)
        for name, each in costs.items():
            times, busy = [cost.seconds for cost in each], median(cost.processor_seconds for cost in each)
            print(f"  {name:20}{median(times):7.3f} s  ({min(times):.3f} to {max(times):.3f})  processors {busy:.2f} s")
        yield {name: median(cost.seconds for cost in each) for name, each in costs.items()}, Path(folder)


def _are_equal(folder: Path, *patterns: str) -> bool:
    ours, theirs = (
        {
            file.relative_to(own): sorted(file.read_bytes().splitlines())
            if file.suffix == ".csv"
            else file.read_bytes()
            for pattern in patterns
            for file in own.glob(pattern)
            if file.is_file()
        }
        for own in (folder / "webcrawl", folder / "released")
    )
    unequal = [name for name in theirs if ours.get(name) != theirs[name]]
    which = f", but for {len(unequal)}, such as {min(unequal)}" if unequal else ""
    which += "".join(f"; only webcrawl has {name.name}" for name in sorted(ours.keys() - theirs.keys()))
    holds = bool(theirs) and not unequal
    print(f"  {'holds ' if holds else 'MISSED'} equal results in {len(theirs):,} files{which}")
    return holds


def check() -> bool:
    if not (lychee := shutil.which("lychee")):
        raise SystemExit("this benchmark needs lychee (conda-forge)")
    commands = _both("check", _docs(), "--out", "out", "--quiet", "-O", "pages.csv")
    commands["lychee"] = [lychee, "--offline", "--include-fragments", "--no-progress", _docs()]
    with _compared("check of the Python docs", commands, accept=_FOUND_PROBLEMS) as (took, folder):
        ratio = took["webcrawl"] / took["lychee"]
        return verdict("at most lychee's time", ratio, ratio <= 1) & _are_equal(folder, "pages.csv", "out/problems.csv")


def scrape() -> bool:
    commands = _both("scrape", _docs(), "--css", "h1", "--out", "out", "--quiet")
    with _compared("scrape --css h1 of the Python docs", commands) as (took, folder):
        ratio = took["released"] / took["webcrawl"]
        return verdict("2 x as fast as released", ratio, ratio >= 2) & _are_equal(folder, "stdout")


def mirror() -> bool:
    def commands(url: str) -> dict[str, list[object]]:
        bare = [sys.executable, Path(__file__).resolve().with_name("bare_mirror.py"), url, _docs(), "out"]
        return _both("mirror", url, "--out", "out", *UNPACED) | {"reading alone": bare}

    with servers.nginx(_docs()) as url, _compared("mirror of the Python docs", commands(url)) as (took, folder):
        ours, theirs = (_store_size(folder / name / "out") for name in ("webcrawl", "released"))
        print(f"  stores of {ours / 1e6:.1f} and {theirs / 1e6:.1f} MB")
        ratio = took["released"] / took["webcrawl"]
        return (
            verdict("1.5 x as fast as released", ratio, ratio >= 1.5)
            & verdict("a store of at most 0.40 of the size", ours / theirs, ours <= 0.4 * theirs)
            & _are_equal(folder, "out/site/**/*")
        )


def small_pages() -> bool:
    """Here the engine and the store count for more than reading does."""
    with (
        servers.nginx(speed.docs("postgresql-doc-15/html", "postgresql-doc-15")) as url,
        _compared("mirror of the PostgreSQL docs", _both("mirror", url, "--out", "out", *UNPACED)) as (took, folder),
    ):
        ratio = took["released"] / took["webcrawl"]
        return verdict("as fast as released", ratio, ratio >= 1) & _are_equal(folder, "out/site/**/*")


def _store_size(out: Path) -> int:
    return sum(file.stat().st_size for file in (out / "crawl.sqlite", *out.glob("bodies/*")))


def start_up() -> bool:
    """The last command of each is the least that a Python program of that kind can take."""
    held = True
    with servers.nginx(_docs()) as url:
        for words, most, least in (
            (["--help"], 1 / 3, "pass"),
            (["mirror", "--help"], 1 / 3, "import argparse"),
            (["get", f"{url}about.html"], 0.7, "import scrapy.crawler, aiohttp"),
        ):
            commands = _both(*words) | {f"python -c '{least}'": [sys.executable, "-c", least]}
            with _compared(" ".join(words), commands, runs=5 * speed.RUNS) as (took, folder):
                ratio = took["webcrawl"] / took["released"]
                held &= verdict(f"under {most:.2f} of released's time", ratio, ratio < most)
                held &= "--help" in words or _are_equal(folder, "stdout")
    return held
