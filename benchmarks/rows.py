"""Peak memory of scraping many rows, and of writing them in each format."""

import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from typing import IO
from zipfile import ZipFile

import servers
from measuring import UNPACED, WEBCRAWL, measure

SIZES = (275_000, 1_100_000)  # enough to fill SQLite's caches; and more than one Excel sheet holds
FORMATS = ("jsonl", "json", "csv", "xml", "xlsx", "sqlite", "parquet")
ROWS_ON_A_PAGE = 500
MOST_GROWTH = 1.25


def catalogue(rows: int) -> servers.Route:
    """A table of three columns, in which each page links to the next."""

    def route(_host: str, path: str) -> tuple[float, servers.Reply]:
        if not (name := path.strip("/") or "0").isdigit():
            return 0, servers.MISSING
        first, following = int(name), int(name) + ROWS_ON_A_PAGE
        lines = "".join(f"<tr><td>Item {n}<td>{n % 997}.50<td>Shelf {n * 7919:x}" for n in range(first, following))
        pager = f"<a rel=next href=/{following}>Next</a>" * (following < rows)
        html = f"<!doctype html><table><tr><th>Name<th>Price<th>Place{lines}</table>{pager}"
        return 0, (200, "text/html; charset=utf-8", html.encode(), "")

    return route


def rows_in(path: Path) -> int:
    match path.suffix:
        case ".sqlite":
            with closing(sqlite3.connect(path)) as db:
                return int(db.execute("SELECT count(*) FROM items").fetchone()[0])
        case ".parquet":
            # In a process of its own, as a child's peak starts from the size of its parent.
            count = "import sys, pyarrow.parquet as p; print(p.read_metadata(sys.argv[1]).num_rows)"
            return int(subprocess.check_output([sys.executable, "-c", count, path]))
        case ".xlsx":
            with ZipFile(path) as book:
                return sum(_names_in(book.open(name)) for name in book.namelist() if "worksheets/" in name)
    return _names_in(path.open("rb"))


def _names_in(file: IO[bytes]) -> int:
    count, end = 0, b""
    with file:
        while piece := file.read(2**20):
            count, end = count + (end + piece).count(b"Item "), piece[-4:]
    return count


def peaks(rows: int) -> dict[str, float]:
    """Of a crawl, and then of exporting its store in each format."""
    with tempfile.TemporaryDirectory() as folder, servers.scripted(catalogue(rows)) as (url,):
        out, items = Path(folder, "crawl"), Path(folder, "items.jsonl")
        crawl = [*WEBCRAWL, "scrape", url, "--records", "auto", "--paginate", "--out", out, "-O", items, *UNPACED]
        found = {"scrape": measure(crawl).peak_mb}
        _check(items, rows)
        for name in FORMATS:
            file = Path(folder, f"rows.{name}")
            found[name] = measure([*WEBCRAWL, "export", out, "items", "-o", file]).peak_mb
            _check(file, rows)
    return found


def _check(file: Path, rows: int) -> None:
    if (count := rows_in(file)) != rows:
        raise SystemExit(f"{file.name} has {count:,} of {rows:,} rows")
    file.unlink()


def memory() -> bool:
    few, many = map(peaks, SIZES)
    print(f"{'peak MB':10}{SIZES[0]:>12,}{SIZES[1]:>12,}")
    for step in few:
        print(f"{step:10}{few[step]:>12.0f}{many[step]:>12.0f}")
    return all(many[step] <= MOST_GROWTH * few[step] for step in few)
