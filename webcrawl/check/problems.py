"""A check's findings for people and editors: problems.csv, a line for each problem, and a table of pages."""

import os
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import TextIO

from webcrawl.errors import harmless
from webcrawl.files.spreadsheet import cell, write_csv
from webcrawl.starts import local_path
from webcrawl.store.database import Store
from webcrawl.words import counted

COLUMNS = ("url", "kind", "line", "column", "detail")
MOST_PAGES_SHOWN = 40

WORST_FIRST = """
    SELECT json_extract(data, '$.url') AS url, json_extract(data, '$.balanced') AS balanced,
           json_extract(data, '$.reachable') AS reachable, json_extract(data, '$.problems') AS problems
    FROM results ORDER BY problems DESC, position LIMIT ?"""


def write_problems(store: Store, path: Path) -> None:
    write_csv(path, COLUMNS, (map(cell, row) for row in store.db.execute("SELECT * FROM problems ORDER BY rowid")))


def print_problems(store: Store, stream: TextIO) -> None:
    """As compilers print theirs, so that editors and CI can jump to each."""
    try:
        for url, kind, line, column, detail in store.db.execute("SELECT * FROM problems ORDER BY rowid"):
            text = harmless(f"{shown(url)}:{line}:{column}: {kind}: {detail}")
            print(text.encode(stream.encoding, "backslashreplace").decode(stream.encoding), file=stream)
        stream.flush()
    except BrokenPipeError:  # `| head` has had enough, and the files are still to be written
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def page_table(store: Store) -> Iterator[str]:
    """The page comes last, so that a long name is never cut."""
    unlinked = set(store.meta("unlinked"))
    yield f"\n{'tags':<12}{'reachable':>9}{'problems':>10}  page"
    for url, balanced, reachable, problems in store.db.execute(WORST_FIRST, (MOST_PAGES_SHOWN,)):
        remark = "  (nothing links to it)" * (url in unlinked)
        yield f"{'balanced' if balanced else 'unbalanced':<12}{reachable:>9,}{problems:>10,}  {shown(url)}{remark}"
    if (rest := store.value("SELECT count(*) FROM results") - MOST_PAGES_SHOWN) > 0:
        yield f"and {counted(rest, 'more page')}; -O FILE lists them all"
    yield ""


@lru_cache(maxsize=1)
def shown(url: str) -> str:
    """A URL, or for a local file the path that opens it from the current folder."""
    if not url.startswith("file:"):
        return url
    path, here = local_path(url), Path.cwd()
    return harmless(str(path.relative_to(here) if path.is_relative_to(here) else path)).replace("\n", " ")
