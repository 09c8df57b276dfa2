"""Results that are rows of a table, with or without links."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from webcrawl.reading import vocabulary as says
from webcrawl.reading.elements import Element, kind_of
from webcrawl.reading.page import Page
from webcrawl.reading.records.tables import Row, Table, read_table
from webcrawl.reading.records.text import distinct, shown_text

_PLACE_HEADING = re.compile(r"#|no?\.?|nr\.?|rank|row|score|relevance|column 1", re.I)
_CELL_ROLES = ("cell", "gridcell", "rowheader")


def data_tables(page: Page) -> list[Table]:
    """Those that hold records, and not the page's layout or a form; each with only the rows that are records."""
    elements = (table for table in page.tree.iter("table") if table not in page.hidden and not _is_layout(table))
    tables = [*map(read_table, elements), *_grids(page)]
    kept = (replace(table, rows=[row for row in table.rows if _is_record(row, page)]) for table in tables)
    return [table for table in kept if table.rows and (len(table.headings) > 1 or table.has_headings)]


@lru_cache(maxsize=4)
def rows_on(baseline: Page | None) -> frozenset[tuple[str, ...]]:
    return frozenset(tuple(row.texts) for table in (data_tables(baseline) if baseline else ()) for row in table.rows)


def columns_of(table: Table, row: Row) -> dict[str, str]:
    """Without a column that has neither a heading nor text, such as one of checkboxes."""
    return {name: text for name, text in table.columns(row).items() if text or not re.fullmatch(r"column \d+", name)}


def lasting_texts(table: Table, row: Row) -> list[str]:
    """The cells that are the same whichever query lists the record, unlike its place or its score."""
    lasting = [
        text
        for heading, text in zip(table.headings, row.texts, strict=True)
        if not (_PLACE_HEADING.fullmatch(heading) and re.fullmatch(r"[\d.,% ]*", text))
    ]
    return lasting if any(lasting) else row.texts


def caption_of_row(row: Row) -> str:
    worded = (text for text in row.texts if re.search(r"[^\W\d]{2}", text))
    named = (text for text in worded if not says.OPENS_RECORD.fullmatch(text.lower()))
    return next(named, None) or next(filter(None, row.texts))


def _is_layout(table: Element) -> bool:
    if table.get("role") == "presentation" or next(table.iter("h1"), None) is not None:
        return True
    rows = [row for group in table for row in group if row.tag == "tr"]
    has_headings = any(cell.tag == "th" for row in rows[:3] for cell in row)
    return not has_headings and next(table.iterdescendants("table", "form"), None) is not None


def _is_record(row: Row, page: Page) -> bool:
    if row.is_footer or row.element in page.hidden:
        return False
    filled = {cell for cell, text in zip(row.cells, row.texts, strict=True) if text}
    text = " ".join(dict.fromkeys(row.texts)).lower()
    if len(filled) == 1 and (says.NOTHING_FOUND.search(text) or len(set(row.cells) - {None}) < len(row.cells) / 2):
        return False  # a remark or a pager, in a cell that spans less than the whole table
    boxes = [each for each in row.element.iter("input", "select") if kind_of(each) in ("text", "search", "select")]
    return len(boxes) < len(filled)


def _grids(page: Page) -> Iterator[Table]:
    """Tables that are made of other elements, and say so by their roles."""
    for grid in page.elements:
        if grid.tag == "table" or grid.get("role") not in ("grid", "table", "treegrid") or grid in page.hidden:
            continue
        headings = [shown_text(node) for node in grid.iter() if node.get("role") == "columnheader"]
        rows = []
        for line in (node for node in grid.iter() if node.get("role") == "row" and node.tag != "tr"):
            cells = [node for node in line.iter() if node.get("role") in _CELL_ROLES]
            if len(cells) == len(headings):
                rows.append(Row(line, [*cells], [shown_text(cell) for cell in cells]))
        names = distinct(name or f"column {place}" for place, name in enumerate(headings, 1))
        yield Table(grid, names, True, [row for row in rows if any(row.texts)])
