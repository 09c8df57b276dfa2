"""CSV that opens properly in a spreadsheet, where a site's text never becomes a formula."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from webcrawl.files.atomic_write import replacing

T = TypeVar("T")

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[-+]?(?:\d[\d,]*\.?\d*|\.\d+)(?:e[-+]?\d+)?%?", re.I | re.A)


def cell(value: T) -> T | str:
    if isinstance(value, str) and not value[:1].isalnum() and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return f"'{value}"
    return value


class SafeCsvWriter:
    """Wraps a csv.writer, so that no cell is a formula, in the header or below it."""

    def __init__(self, writer: Any) -> None:
        self._writer = writer

    def writerow(self, row: Iterable[object]) -> None:
        self._writer.writerow(map(cell, row))


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """The caller must pass any text from a site through `cell`. A BOM tells Excel that the file is UTF-8."""
    with replacing(path) as file:
        file.write(codecs.BOM_UTF8)  # the utf-8-sig codec would encode each row in Python
        text = io.TextIOWrapper(file, encoding="utf-8", errors="replace", newline="")
        SafeCsvWriter(csv.writer(text)).writerow(columns)
        csv.writer(text).writerows(rows)
        text.detach()
