"""The first rows of a table, for a terminal."""

import shutil
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from webcrawl.exports.tables import ColumnType, TableExporter
from webcrawl.messages.errors import harmless
from webcrawl.messages.words import counted

ROWS_SHOWN = 20
_NARROWEST_COLUMN = 12


def drawn(columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    """Draw a table within the terminal's width. Columns that do not fit are named below it."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    def line(value: Any) -> Text:
        return Text(
            "" if value is None else harmless(" ".join(str(value)[:300].split())), no_wrap=True, overflow="ellipsis"
        )

    width = shutil.get_terminal_size().columns
    most = max(1, width // _NARROWEST_COLUMN)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for name in columns[:most]:
        table.add_column(line(name))
    for row in rows:
        table.add_row(*map(line, row[:most]))
    console = Console(width=width, color_system=None)
    with console.capture() as captured:
        console.print(table)
    hidden = harmless(", ".join(columns[most:]))
    return captured.get() + (f"Also: {hidden}\n" if hidden else "")


class PreviewExporter(TableExporter):
    def write(self, columns: dict[str, ColumnType], rows: Iterator[list[Any]]) -> None:
        if not (first := list(islice(rows, ROWS_SHOWN))):
            return
        names = list(columns)
        skipped = int(names[0] == "url" and len(names) > 1 and len({row[0] for row in first}) == 1 < len(first))
        text = drawn(names[skipped:], [row[skipped:] for row in first])
        if self.count > ROWS_SHOWN:
            text += f"... and {counted(self.count - ROWS_SHOWN, 'more row')}. A pipe or -O FILE gets them all.\n"
        self.file.write(text.encode())
