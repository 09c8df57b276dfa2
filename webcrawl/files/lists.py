"""Lists as people save them: one entry on each line, or a column of a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterator

_SEPARATORS = ",;\t|"
_MOST_ROWS_ABOVE_HEADER = 20


def entries(text: str, *column_names: str) -> list[tuple[int, str]]:
    """Each entry with its line number: the column with one of these names if there is one, else whole lines."""
    lines = re.split(r"\r\n|\r|\n", text)
    for number, line in enumerate(lines[:_MOST_ROWS_ABOVE_HEADER]):
        for separator in sorted(_SEPARATORS, key=line.count, reverse=True):
            header = [cell.strip(' \t"\xa0').lower() for _, row in _rows([line], separator) for cell in row]
            if column := next((header.index(name) + 1 for name in column_names if name in header), 0):
                # With a single column, a separator in an entry is part of it.
                rows = _rows(lines[number + 1 :], separator if len(header) > 1 else "\0")
                cells = ((number + 1 + at, row[column - 1].strip()) for at, row in rows if len(row) >= column)
                return [(at, cell) for at, cell in cells if cell and not cell.startswith("#")]
    stripped = ((at, line.strip()) for at, line in enumerate(lines, 1))
    return [(at, line) for at, line in stripped if line.strip(_SEPARATORS + ' "') and not line.startswith("#")]


def _rows(lines: list[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO("\n".join(lines)), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            yield reader.line_num, row
    except csv.Error as error:
        raise ValueError(f"cannot be read as CSV: {error}") from None
