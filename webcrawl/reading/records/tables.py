"""A <table> as headings and rows, with row and column spans resolved."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, takewhile

from webcrawl.reading.elements import Element
from webcrawl.reading.records.text import distinct
from webcrawl.reading.visible_text import shown_text

_WIDEST_SPAN = 1000  # as in browsers
_SPAN = re.compile(r"\s*\+?(\d{1,9})")
_SORT_SIGNS = " ▲▼△▽▴▾↑↓↕⇅⬆⬇"
_HEADING_ROW = re.compile(r"head|hdr|titles", re.I)


@dataclass(frozen=True)
class Row:
    element: Element
    cells: list[Element | None]  # One for each column: a cell that spans stands in every place that it covers.
    texts: list[str]
    section: str = ""  # The text of the nearest full-width row above.
    note: str = ""  # The text of the full-width rows below, in a table where such rows annotate the row above.

    @property
    def distinct_cells(self) -> tuple[Element, ...]:
        return tuple(cell for cell in dict.fromkeys(self.cells) if cell is not None)

    @property
    def is_footer(self) -> bool:
        group = self.element.getparent()
        return group is not None and group.tag == "tfoot"


@dataclass(frozen=True)
class Table:
    element: Element
    headings: list[str]  # Unique names. Stacked headings are joined by a space, and a missing one is `column N`.
    has_headings: bool
    rows: list[Row]  # The data rows: no headings, empty rows, or full-width rows such as a pager.

    def columns(self, row: Row) -> dict[str, str]:
        return dict(zip(self.headings, row.texts, strict=True))


def read_table(table: Element) -> Table:
    lines = [line for group in _row_groups(table) for line in _resolved(group)]
    # Drop the columns in which no cell begins. They come from an oversized span, such as colspan=99.
    used = sorted({cells.index(cell) for _, cells in lines for cell in set(cells) if cell is not None})
    rows = []
    for element, cells in lines:
        kept = [cells[place] if place < len(cells) else None for place in used]
        rows.append(Row(element, kept, ["" if cell is None else shown_text(cell) for cell in kept]))
    head = _heading_rows(rows)
    heading_elements = {row.element for row in head}
    body = _data_rows([row for row in rows if row.element not in heading_elements], head)
    names = (_heading(head, place) or f"column {place + 1}" for place in range(len(used)))
    return Table(table, distinct(names), bool(head), list(body))


def _row_groups(table: Element) -> list[list[Element]]:
    """Return the rows of <thead>, <tbody> and <tfoot> in display order, which may differ from the source."""
    groups = [group for group in table if group.tag in ("thead", "tbody", "tfoot")]
    groups.sort(key=lambda group: ("thead", "tbody", "tfoot").index(group.tag))
    return [[row for row in group if row.tag == "tr"] for group in (*groups, table)]


def _resolved(group: list[Element]) -> Iterator[tuple[Element, list[Element | None]]]:
    # by column: a cell with a rowspan, and the first row after that span
    from_above: dict[int, tuple[Element, int]] = {}
    for number, row in enumerate(group):
        from_above = {place: span for place, span in from_above.items() if span[1] > number}
        cells = {place: cell for place, (cell, _) in from_above.items()}
        place = 0
        for cell in (child for child in row if child.tag in ("td", "th")):
            while place in cells:
                place += 1
            height = _span(cell, "rowspan") or len(group)
            for covered in range(place, place + min(_span(cell, "colspan") or 1, _WIDEST_SPAN)):
                cells[covered] = cell
                if height > 1:
                    from_above[covered] = cell, number + height
        yield row, [cells.get(place) for place in range(max(cells, default=-1) + 1)]


def _span(cell: Element, name: str) -> int:
    written = _SPAN.match(cell.get(name, ""))
    return int(written[1]) if written else 1


def _runs_across(row: Row) -> bool:
    return len(row.cells) > 1 and len(set(row.cells)) == 1


def _heading_rows(rows: list[Row]) -> list[Row]:
    """Return the rows that hold column headings. A full-width title is not one."""
    rows = [row for row in rows if any(row.texts) and not _runs_across(row)]
    declared = [row for row in rows if (group := row.element.getparent()) is not None and group.tag == "thead"]
    if head := declared or list(takewhile(_is_all_headings, rows)):
        return head if declared or len(head) < len(rows) else head[:1]
    is_filled = len(rows) > 1 and 2 * sum(map(bool, rows[0].texts)) >= len(rows[0].texts)
    is_set_off = is_filled and _looks_like_headings(rows[0]) and not _looks_like_headings(rows[1])
    return rows[:1] if is_set_off else []


def _is_all_headings(row: Row) -> bool:
    """Whether every filled cell is a <th>. A lone leading <th> beside empty <td>s names a record instead."""
    tags = [cell.tag for cell, text in zip(row.cells, row.texts, strict=True) if cell is not None and text]
    is_named_record = len(tags) == 1 and bool(row.texts[0]) and any(c is not None and c.tag == "td" for c in row.cells)
    return set(tags) == {"th"} and not is_named_record


def _looks_like_headings(row: Row) -> bool:
    def is_set_off(cell: Element, text: str) -> bool:
        is_bold = any(shown_text(bold) == text for bold in cell.iter("b", "strong"))
        return cell.tag == "th" or is_bold or bool(_HEADING_ROW.search(cell.get("class", "")))

    filled = ((cell, text) for cell, text in zip(row.cells, row.texts, strict=True) if cell is not None and text)
    return bool(_HEADING_ROW.search(row.element.get("class", ""))) or all(is_set_off(*each) for each in filled)


def _is_lone_heading(row: Row) -> bool:
    is_alone = sum(map(bool, row.texts)) == 1 < len(row.texts) - 1
    return is_alone and row.element.find(".//a[@href]") is None and _looks_like_headings(row)


def _heading(head: list[Row], place: int) -> str:
    stacked = (row.texts[place].strip(_SORT_SIGNS) for row in head)
    return " ".join(text for text, _ in groupby(filter(None, stacked)))


def _data_rows(rows: list[Row], head: list[Row]) -> Iterator[Row]:
    repeated_headings = [row.texts for row in head]
    # In a table without headings, a few rows with one bold cell are section dividers, like the letters of an index.
    alone = {row.element for row in rows if not head and _is_lone_heading(row)}
    lines = {row.element for row in rows if _runs_across(row) or (row.element in alone and 4 * len(alone) < len(rows))}
    rows = [row for row in rows if any(row.texts) and (row.element in lines or row.texts not in repeated_headings)]
    runs = [list(run) for _, run in groupby(rows, lambda row: row.element in lines or row.element)]
    texts = [" ".join(max(row.texts) for row in run) if run[0].element in lines else None for run in runs]
    are_notes, section = _are_notes(texts), ""
    for run, text, following in zip(runs, texts, [*texts[1:], None], strict=False):
        if text is None:
            yield replace(run[0], section=section, note=following or "" if are_notes else "")
        elif not are_notes:
            section = text


def _are_notes(texts: list[str | None]) -> bool:
    """Whether full-width rows are notes on the row above, not section titles. In `texts`, None is a data row."""
    rows = texts.count(None)
    return rows > 1 and texts[0] is None and 2 * (len(texts) - rows) > rows
