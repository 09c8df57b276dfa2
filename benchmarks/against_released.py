"""Everyday jobs, beside the released version and lychee: interleaved runs, and equal results."""

import shutil
import subprocess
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
    title: str, commands: dict[str, list[object]], *, accept: tuple[int, ...] = (0,)
) -> Iterator[tuple[dict[str, float], Path]]:
    """The median seconds, and a folder with a folder for each command: what its last run left, and its `stdout`."""
    costs = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(speed.RUNS):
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


def _at_most_a_fifth_slower(title: str, words: list[object], *results: str) -> bool:
    with _compared(title, _both(*words)) as (took, folder):
        ratio = took["webcrawl"] / took["released"]
        return verdict("at most 1.2 x released's time", ratio, ratio <= 1.2) & _are_equal(folder, *results)


def scrape() -> bool:
    words = ["scrape", _docs(), "--css", "h1", "--out", "out", "--quiet"]
    return _at_most_a_fifth_slower("scrape --css h1 of the Python docs", words, "stdout")


def _mirror(title: str, root: Path) -> bool:
    with servers.nginx(root) as url:
        return _at_most_a_fifth_slower(title, ["mirror", url, "--out", "out", *UNPACED], "out/site/**/*")


def mirror() -> bool:
    return _mirror("mirror of the Python docs", _docs())


def small_pages() -> bool:
    """Here the engine and the store count for more than reading does."""
    return _mirror("mirror of the PostgreSQL docs", speed.docs("postgresql-doc-15/html", "postgresql-doc-15"))
