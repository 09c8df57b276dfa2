"""Finding the tables that hold data, whatever elements they are made of."""

import re
from collections.abc import Iterator
from itertools import takewhile

from webcrawl.reading.elements import Element
from webcrawl.reading.page import Page
from webcrawl.reading.records.layout import HEADINGS
from webcrawl.reading.records.tables import Row, Table, is_much_within, read_table
from webcrawl.reading.records.text import distinct
from webcrawl.reading.visible_text import shown_text

_CELL_ROLES = ("cell", "gridcell", "rowheader")
_NAMED_HEADING = re.compile(r"(?:^|[\s_-])(?:head|header|heading|th)(?:$|[\s_-])")
_LONGEST_HEADING = 40


def data_tables(page: Page, *, with_hidden: bool = False) -> list[Table]:
    """Return the page's data tables, leaving out layout tables. A hidden copy of another table is never given."""
    elements = [table for table in page.tree.iter("table") if not is_layout(table)]
    tables = {table: read_table(table) for table in elements if with_hidden or table not in page.hidden}
    seen = {_content(table) for element, table in tables.items() if element not in page.hidden}
    kept = (table for element, table in tables.items() if element not in page.hidden or _content(table) not in seen)
    return [*kept, *grids(page)]


def _content(table: Table) -> tuple[str, ...]:
    return tuple(text for row in table.rows for text in row.texts)


def is_layout(table: Element) -> bool:
    if table.get("role") == "presentation" or next(table.iter("h1"), None) is not None:
        return True
    rows = [row for group in table for row in group if row.tag == "tr"]
    if any(cell.tag == "th" for row in rows[:3] for cell in row):
        return False
    forms = sum(next(row.iter("form"), None) is not None for row in rows)
    has_form_for_each_row = forms >= max(2, len(rows) - 1)
    return is_much_within(table, "table", *([] if has_form_for_each_row else ["form"]))


def grids(page: Page) -> Iterator[Table]:
    """Yield the tables that are built without <table>: ARIA grids and CSS grids."""
    for element in page.elements:
        if element.tag == "table" or len(element) == 0 or element in page.hidden:
            continue
        if element.get("role") in ("grid", "table", "treegrid"):
            yield _by_roles(element)
        elif element.tag in ("div", "section") and (table := _of_bare_cells(element)):
            yield table


def _by_roles(grid: Element) -> Table:
    headings = [node for node in grid.iter() if node.get("role") == "columnheader"]
    lines = (node for node in grid.iter() if node.get("role") == "row" and node.tag != "tr")
    rows = ((line, [node for node in line.iter() if node.get("role") in _CELL_ROLES]) for line in lines)
    return _table(grid, headings, [(line, cells) for line, cells in rows if len(cells) == len(headings)])


def _of_bare_cells(grid: Element) -> Table | None:
    """Read a CSS grid, which has no row elements. The headings give its width, and a row's first cell represents it."""
    headings = list(takewhile(_is_named_heading, grid))
    if (width := len(headings)) < 2 or len(grid) % width or len(grid) < 2 * width:
        return None
    cells = list(grid)[width:]
    has_common_class = set.intersection(*(set(heading.get("class", "").split()) for heading in headings))
    if not has_common_class or any(cell.tag != headings[0].tag or _is_named_heading(cell) for cell in cells):
        return None
    return _table(grid, headings, [(cells[at], cells[at : at + width]) for at in range(0, len(cells), width)])


def _is_named_heading(cell: Element) -> bool:
    if not _NAMED_HEADING.search(cell.get("class", "")) or len(cell) > 2:
        return False
    return next(cell.iter(*HEADINGS), None) is None and 0 < len(shown_text(cell)) <= _LONGEST_HEADING


def _table(grid: Element, headings: list[Element], lines: list[tuple[Element, list[Element]]]) -> Table:
    names = distinct(shown_text(heading) or f"column {place}" for place, heading in enumerate(headings, 1))
    rows = (Row(line, [*cells], list(map(shown_text, cells))) for line, cells in lines)
    return Table(grid, names, True, [row for row in rows if any(row.texts)])
