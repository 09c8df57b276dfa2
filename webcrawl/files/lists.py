"""Lists as people save them: one entry on each line, or a table from a spreadsheet.

A text is a table only if it has a row of headings that the caller knows. Otherwise every line is one entry, commas and
all. `csv.Sniffer` is no help here: it takes "Smith, John" and `?fields=title,url` for two cells.
"""

import csv
import io
from collections.abc import Callable, Iterator
from typing import NamedTuple

SEPARATORS = ",;\t|"
MOST_ROWS_ABOVE_HEADINGS = 20


class Row(NamedTuple):
    line: int  # where it starts, counted from 1
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


class Table(NamedTuple):
    headings: list[str]
    rows: list[Row]


def entries(text: str, *column_names: str) -> list[tuple[int, str]]:
    """Each entry with its line number: the column with one of these names, or else whole lines. Raises ValueError."""
    table = table_in(text, lambda cell: cell.lower() in column_names)
    if not table:
        return lines(text)
    names = [heading.lower() for heading in table.headings]
    column = next(names.index(name) for name in column_names if name in names)
    cells = ((row.line, row.cells[column]) for row in table.rows)
    return [(line, cell) for line, cell in cells if cell and not _is_comment(cell)]


def lines(text: str) -> list[tuple[int, str]]:
    """The lines that are neither empty nor comments, each with its number."""
    stripped = enumerate((line.strip() for line in io.StringIO(text, newline=None)), 1)
    return [(number, line) for number, line in stripped if _has_content(line) and not line.startswith(("#", "```"))]


def table_in(text: str, is_heading: Callable[[str], bool]) -> Table | None:
    """Parse `text` as a table, with a cell for each heading in every row. Return None if no row of headings is found.

    Raises ValueError if the table is malformed, as by an open quote or a row with too many cells.
    """
    candidates = [
        (separator, rows, index)
        for separator in SEPARATORS
        if (index := _heading_index(rows := list(read_rows(text, separator)), is_heading)) is not None
    ]
    if not candidates:
        return None
    separator, rows, index = max(candidates, key=lambda each: len(each[1][each[2]].cells))
    headings = rows[index]
    if len(headings.cells) == 1:  # With a single column, a separator is part of the entry.
        below = [Row(number, [_unquoted(line)]) for number, line in lines(text) if number > headings.line]
        return Table(headings.cells, below)
    _check_quotes(text, separator, rows[-1].line)
    below = [_fitted(row, len(headings.cells)) for row in rows[index + 1 :]]
    # Concatenated files repeat the headings.
    return Table(headings.cells, [row for row in below if row.cells != headings.cells])


def read_rows(text: str, separator: str) -> Iterator[Row]:
    """The rows that are neither empty nor comments. Raises ValueError."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for written in reader:
            cells = [cell.strip() for cell in written]
            if _has_content("".join(cells)) and not _is_comment(cells[0]):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"cannot be read as CSV from line {line} on: {error}") from None


def _heading_index(rows: list[Row], is_heading: Callable[[str], bool]) -> int | None:
    for index, row in enumerate(rows[:MOST_ROWS_ABOVE_HEADINGS]):
        if any(map(is_heading, row.cells)) and not _has_url(row):
            above, below = rows[:index], rows[index + 1 :]
            if _fits_rows_below(row, below, is_heading) and (not above or _is_title(above, row, below)):
                return index
    return None


def _fits_rows_below(headings: Row, below: list[Row], is_heading: Callable[[str], bool]) -> bool:
    """Whether the rows have columns too. Otherwise "heron, keyword" would head a table and hide the lines below it."""
    if all(map(is_heading, headings.filled)):
        return True
    if is_heading(headings.cells[0]):
        return any(len(row.cells) > 1 for row in below) or not below or _has_url(below[0])
    return 2 * sum(len(row.cells) > 1 for row in below) > len(below)


def _is_title(above: list[Row], headings: Row, below: list[Row]) -> bool:
    """Whether the rows above the headings are clearly a title. In doubt they count as entries, so none is lost."""
    if not below or any(_has_url(row) and len(row.filled) == 1 and " " not in row.filled[0] for row in above):
        return False
    if _has_url(below[0]):
        return True
    is_set_apart = headings.line > above[-1].line + 1
    if len(headings.filled) == 1:
        return len(above) == 1 and is_set_apart and below[0].line == headings.line + 1
    has_columns = len(below[0].cells) > 1
    return has_columns and (is_set_apart or all(len(row.filled) < len(headings.filled) for row in above))


def _fitted(row: Row, width: int) -> Row:
    if any(row.cells[width:]):
        raise ValueError(f"has more cells than headings in line {row.line}; put quotes around a cell with a separator")
    return Row(row.line, (row.cells + [""] * width)[:width])


def _check_quotes(text: str, separator: str, last_line: int) -> None:
    """Raise ValueError for an unclosed quote. It is detected because it swallows the empty line appended here."""
    *_, last = csv.reader([*io.StringIO(text, newline=None), "\n"], delimiter=separator, skipinitialspace=True)
    if last:
        raise ValueError(f"has a quote that is never closed, in line {last_line}")


def _unquoted(line: str) -> str:
    is_quoted = line.startswith('"') and line.endswith('"')
    return next(csv.reader([line], delimiter="\0"))[0].strip() if is_quoted else line


def _has_content(text: str) -> bool:
    return bool(text.strip(SEPARATORS + ' "'))


def _has_url(row: Row) -> bool:
    return any("://" in cell for cell in row.cells)


def _is_comment(cell: str) -> bool:
    """Whether a cell starts a comment or a Markdown code fence. A lone # is the heading of row numbers instead."""
    return cell.startswith(("#", "```")) and cell != "#"
