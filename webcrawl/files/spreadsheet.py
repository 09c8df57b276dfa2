"""CSV that opens properly in a spreadsheet, where a site's text never becomes a formula."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO, TypeVar

from webcrawl.files.replacing import replacing

T = TypeVar("T")

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[-+]?(?:\d[\d,]*\.?\d*|\.\d+)(?:e[-+]?\d+)?%?", re.I | re.A)


def cell(value: T) -> T | str:
    if isinstance(value, str) and not value[:1].isalnum() and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return f"'{value}"
    return value


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """The caller passes any text from a site through `cell`."""
    with _csv_file(path, columns) as text:
        csv.writer(text).writerows(rows)


def write_texts_as_csv(path: Path, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """The same for millions of rows. The csv module is slow, and gets only those that need quotes."""
    with _csv_file(path, columns) as text:
        writer, commas = csv.writer(text), len(columns) - 1
        for row in rows:
            line = ",".join(row)
            if line.count(",") == commas and '"' not in line and "\n" not in line and "\r" not in line:
                text.write(f"{line}\r\n")
            else:
                writer.writerow(row)


@contextmanager
def _csv_file(path: Path, columns: Sequence[str]) -> Iterator[TextIO]:
    """The BOM tells Excel that the file is UTF-8."""
    with replacing(path) as file:
        file.write(codecs.BOM_UTF8)  # the utf-8-sig codec would encode each row in Python
        text = io.TextIOWrapper(file, encoding="utf-8", errors="replace", newline="")
        csv.writer(text).writerow(columns)
        yield text
        text.detach()
