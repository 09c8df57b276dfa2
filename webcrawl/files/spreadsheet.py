"""CSV that opens properly in a spreadsheet, where a site's text never becomes a formula."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from webcrawl.files.replacing import replacing

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[-+]?(?:\d[\d,]*\.?\d*|\.\d+)(?:e[-+]?\d+)?%?", re.I | re.A)


def cell(value: object) -> object:
    if isinstance(value, str) and not value[:1].isalnum() and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return f"'{value}"
    return value


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """The caller passes any text from a site through `cell`. The BOM tells Excel that the file is UTF-8."""
    with replacing(path) as file:
        file.write(codecs.BOM_UTF8)  # the utf-8-sig codec would encode each row in Python
        text = io.TextIOWrapper(file, encoding="utf-8", errors="replace", newline="")
        writer = csv.writer(text)
        writer.writerow(columns)
        writer.writerows(rows)
        text.detach()
