"""A check's findings for people and editors: problems.csv, a line for each problem, and tables."""

import os
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import TextIO

from webcrawl.errors import harmless
from webcrawl.files.spreadsheet import cell, write_csv
from webcrawl.starts import local_path
from webcrawl.store import problems
from webcrawl.store.database import Store
from webcrawl.store.problems import Problem
from webcrawl.summary import MOST_TABLE_ROWS, ReportTable
from webcrawl.words import counted

MOST_PAGES_SHOWN = 40
UNFINISHED = "check unfinished"
"""The key under which the store has the verdict of a check that failed or was cut short."""

KINDS = {
    "unclosed-tag": "An element, comment or tag never ends.",
    "stray-end-tag": "An end tag has nothing to close.",
    "misnested-tag": "Elements overlap, or one cannot stand where it does.",
    "unknown-tag": "The name is not one of HTML, SVG or MathML, nor a custom element's.",
    "broken-link": "A link or an asset leads nowhere.",
    "missing-fragment": "The page that a link names has no such anchor.",
}


def write_problems(store: Store, path: Path) -> None:
    write_csv(path, Problem._fields, (map(cell, problem) for problem in problems.in_order(store)))


def as_line(problem: Problem) -> str:
    """As compilers print theirs, so that editors and CI can jump to each."""
    return harmless(f"{shown(problem.url)}:{problem.line}:{problem.column}: {problem.kind}: {problem.detail}")


def print_problems(store: Store, stream: TextIO) -> None:
    try:
        for text in map(as_line, problems.in_order(store)):
            print(text.encode(stream.encoding, "backslashreplace").decode(stream.encoding), file=stream)
        stream.flush()
    except BrokenPipeError:  # `| head` has had enough, and the files are still to be written
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def page_table(store: Store) -> Iterator[str]:
    """The page comes last, so that a long name is never cut."""
    unlinked = set(store.meta("unlinked"))
    yield f"\n{'tags':<12}{'reachable':>9}{'problems':>10}  page"
    for url, balanced, reachable, found in problems.worst_pages(store, MOST_PAGES_SHOWN):
        remark = "  (nothing links to it)" * (url in unlinked)
        yield f"{'balanced' if balanced else 'unbalanced':<12}{reachable:>9,}{found:>10,}  {shown(url)}{remark}"
    if (rest := problems.count_pages(store) - MOST_PAGES_SHOWN) > 0:
        yield f"and {counted(rest, 'more page')}; -O FILE lists them all"
    yield ""


def report_tables(store: Store, unlinked: list[str]) -> Iterator[ReportTable]:
    some = problems.sample(store, MOST_TABLE_ROWS)
    yield ReportTable(
        "problems",
        "Problems",
        {"Page": "url", "Line": "text", "Kind": "tag", "Detail": "text"},
        [(url, f"{line}:{column}", kind, detail) for url, kind, line, column, detail in some],
        total=sum(problems.by_kind(store).values()),
        rest="problems.csv has them all",
    )
    worst = problems.worst_pages(store, MOST_TABLE_ROWS)
    yield ReportTable(
        "checked",
        "Pages checked",
        {"Page": "url", "Tags": "tag", "Reachable": "number", "Problems": "number"},
        [(url, "balanced" if balanced else "unbalanced", *counts) for url, balanced, *counts in worst],
        total=problems.count_pages(store),
    )
    yield ReportTable(
        "unlinked",
        "Unlinked pages",
        {"Page": "url"},
        list(zip(unlinked[:MOST_TABLE_ROWS])),
        total=len(unlinked),
        rest="in the graph export, their links_in is 0",
    )


@lru_cache(maxsize=1)
def shown(url: str) -> str:
    """A URL, or for a local file the path that opens it from the current folder."""
    if not url.startswith("file:"):
        return url
    path, here = local_path(url), Path.cwd()
    return harmless(str(path.relative_to(here) if path.is_relative_to(here) else path)).replace("\n", " ")
