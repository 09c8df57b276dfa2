"""The options of `search`."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path

from webcrawl.messages.errors import OptionError
from webcrawl.options import values
from webcrawl.options.starts import read_text
from webcrawl.options.table import CONTENT, Options, option, path
from webcrawl.reading.selectors import css_to_xpath
from webcrawl.search.queries.periods import first_day, last_day
from webcrawl.search.queries.query import Query, Settings, read_settings
from webcrawl.search.queries.query_file import QueryFile


def _words(value: object) -> str:
    if not (text := " ".join(str(value).split())):
        raise ValueError("expected words to search for")
    if any("\ud800" <= letter <= "\udfff" for letter in text):
        raise ValueError("is not text in the terminal's encoding")
    return text


def _selector(value: object) -> str:
    if "::" in (selector := str(value).strip()):
        raise ValueError("expected a selector of elements, without ::text or ::attr")
    try:
        css_to_xpath(selector)
    except ValueError as error:
        raise ValueError(f"css {selector!r} is not valid: {error}") from None
    return selector


@dataclass(frozen=True, kw_only=True)
class SearchOptions(Options):
    query: str | None = option("", _words, "The words to search for.", CONTENT)
    query_file: Path | None = option(
        "", path, "A text file with a query on each line, or a table headed by the form's labels."
    )
    set: Settings | None = option(
        "", read_settings, "Fill controls by label: County=Kent; Status=*. A star asks once for each choice.", CONTENT
    )
    accept: bool = option("no", values.boolean, "Agree to the terms that a site puts before its search.", CONTENT)
    discover: int | None = option(
        "", values.count(1), "Spend up to this many queries of its own on finding all that it can.", CONTENT
    )
    date_from: date | None = option("", first_day, "The start of a date range: a day, a month or a year.", CONTENT)
    date_to: date | None = option("", last_day, "The end of the date range.", CONTENT)
    max_results: int | None = option(
        "none", values.optional(values.count(1)), "Most results for each query; with discover, in all.", CONTENT
    )
    fetch: bool = option("no", values.boolean, "Fetch each result, and add its main text.", CONTENT)
    form: str | None = option("", _selector, "A CSS selector for the search form.", CONTENT)
    field: str | None = option("", _selector, "A CSS selector for the box that takes the query.", CONTENT)
    results: str | None = option("", _selector, "A CSS selector for each result, or its link.", CONTENT)
    next: str | None = option("", _selector, "A CSS selector for the link or button to the next page.", CONTENT)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.sitemap:
            raise OptionError("sitemap does not go with search, which takes its pages from the search form")
        if self.date_from and self.date_to and self.date_from > self.date_to:
            raise OptionError(f"date_from ({self.date_from}) is later than date_to ({self.date_to})")

    @cached_property
    def queries_mark(self) -> str:
        """A string that changes when the queries do. Raises OptionError, before any request, if there are none."""
        if not (self.query or self._file or self.set or self.discover):
            raise OptionError("query is missing: give the words to search for, or query_file, set or discover")
        if self._file and not self._file.lines and not self._file.has_columns:
            raise OptionError(f"query_file: {self.query_file} holds no queries")
        words = ([self.query] if self.query else []) + (self._file.lines if self._file else [])
        return repr(list(dict.fromkeys(words))) + (self._file.text if self._file and self._file.has_columns else "")

    def queries(self, labels: Collection[str]) -> list[Query]:
        """Return the user's queries without duplicates, for a form with these labels. Raises OptionError."""
        queries = [Query(self.query)] if self.query else []
        queries += self._file.queries(labels) if self._file else []
        queries = queries or ([Query()] if not self.discover else [])
        return list(dict.fromkeys(Query(each.words, (*each.settings, *(self.set or ()))) for each in queries))

    @cached_property
    def _file(self) -> QueryFile | None:
        return QueryFile(self.query_file, read_text(self.query_file, "query_file")) if self.query_file else None

    @property
    def has_dates(self) -> bool:
        return bool(self.date_from or self.date_to)
