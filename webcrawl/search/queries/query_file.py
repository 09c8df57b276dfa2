"""A file of queries. Only the site's form can tell whether its first row is a query, or labels that head a table."""

import csv
import io
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from webcrawl.errors import OptionError
from webcrawl.files import lists
from webcrawl.reading.elements import squeeze
from webcrawl.reading.forms.fields import plain
from webcrawl.search.queries.query import Query

_QUERY_COLUMNS = ("query", "queries", "keyword", "keywords", "search term", "search terms")
_SEPARATORS = ",;\t|"
_MOST_ROWS_ABOVE_HEADINGS = 20


@dataclass(frozen=True)
class QueryFile:
    path: Path
    text: str

    @cached_property
    def lines(self) -> list[str]:
        """Its queries, if it is no table of labels. Raises OptionError."""
        try:
            entries = lists.entries(self.text, *_QUERY_COLUMNS)
        except ValueError as error:
            raise OptionError(f"query_file: {self.path} {error}") from None
        return [entry for _, entry in entries if not entry.startswith("```")]  # pasted from Markdown

    def queries(self, labels: Collection[str]) -> list[Query]:
        """`labels` are those of the form, as `plain` gives them. Raises OptionError."""
        known = {*labels, *_QUERY_COLUMNS}
        tables = [(rows, at) for rows in self._readings if (at := _heading_row(rows, known)) is not None]
        if tables:
            rows, at = max(tables, key=lambda table: sum(plain(cell) in known for cell in table[0][table[1]]))
            if len(rows[at]) == 1:  # so a separator in an entry is part of it
                rows = self._rows("\0")
            queries = list(self._table(rows[at], rows[at + 1 :], known))
        elif unheaded := next(filter(self._is_table, self._readings), None):
            queries = list(self._table(unheaded[0], unheaded[1:], known))  # the form will refuse its labels
        else:
            queries = [Query(squeeze(line)) for line in self.lines]
        if not queries:
            raise OptionError(f"query_file: {self.path} holds no queries")
        return queries

    @cached_property
    def has_columns(self) -> bool:
        return any(len(row) > 1 for rows in self._readings for row in rows[:_MOST_ROWS_ABOVE_HEADINGS])

    @cached_property
    def _readings(self) -> list[list[list[str]]]:
        return [self._rows(separator) for separator in _SEPARATORS]

    def _rows(self, separator: str) -> list[list[str]]:
        reader = csv.reader(io.StringIO(self.text, newline=None), delimiter=separator, skipinitialspace=True)
        try:
            rows = [[squeeze(cell) for cell in row] for row in reader]
        except csv.Error as error:
            raise OptionError(f"query_file: {self.path} cannot be read as CSV: {error}") from None
        return [row for row in rows if "".join(row).strip(_SEPARATORS) and not _is_remark(row)]

    def _is_table(self, rows: list[list[str]]) -> bool:
        """Lines such as "Smith, John" are queries."""
        first_line = self.text.lstrip().partition("\n")[0].strip()
        is_declared = "\t" in first_line or (self.path.suffix.lower() == ".csv" and ", " not in first_line)
        return is_declared and len(rows) > 1 and all(sum(map(bool, row)) > 1 for row in rows[:2])

    def _table(self, headings: list[str], rows: list[list[str]], known: set[str]) -> Iterator[Query]:
        names = [plain(heading) for heading in headings]
        words_at = next((names.index(name) for name in _QUERY_COLUMNS if name in names), None)
        # Beside a column of queries, one that is no label holds the user's own notes.
        used = [at for at, name in enumerate(names) if name and at != words_at and (words_at is None or name in known)]
        for row in rows:
            if any(row[len(headings) :]) and words_at is None:
                raise OptionError(f"query_file: {self.path} has more cells than headings in the row {', '.join(row)}")
            cells = dict(enumerate(row))
            words = "" if words_at is None else cells.get(words_at, "")
            query = Query(words, tuple((headings[at], cells[at]) for at in used if cells.get(at)))
            if query.name and row != headings and not words.startswith("#"):
                yield query


def _is_remark(row: list[str]) -> bool:
    return row[0].startswith(("#", "```")) and row[0] != "#"


def _heading_row(rows: list[list[str]], known: set[str]) -> int | None:
    """A title may stand above it. A lone label further down is a query like any other."""
    for at, row in enumerate(rows[:_MOST_ROWS_ABOVE_HEADINGS]):
        names = [plain(cell) for cell in row if cell]
        if any(name in _QUERY_COLUMNS for name in names) or (known.intersection(names) and (not at or len(names) > 1)):
            return at
    return None
