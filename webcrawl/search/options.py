"""The options of `search`."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path

from webcrawl import values
from webcrawl.errors import OptionError
from webcrawl.files import lists
from webcrawl.options import CONTENT, Options, option, path
from webcrawl.reading.selectors import css_to_xpath
from webcrawl.search.queries.periods import first_day, last_day
from webcrawl.starts import read_text

_QUERY_COLUMNS = ("query", "queries", "keyword", "keywords", "search term", "search terms")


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
    query_file: Path | None = option("", path, "A text file with a query on each line, or a CSV with a query column.")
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
        if self.redis:
            raise OptionError("redis does not go with search, whose pages come one after another in one session")
        if self.sitemap:
            raise OptionError("sitemap does not go with search, which takes its pages from the search form")
        if self.date_from and self.date_to and self.date_from > self.date_to:
            raise OptionError(f"date_from ({self.date_from}) is later than date_to ({self.date_to})")

    @cached_property
    def queries(self) -> list[str]:
        """Those that the user gave, each once. Raises OptionError."""
        queries = [self.query] if self.query else []
        queries += _listed_queries(self.query_file) if self.query_file else []
        if not queries and not self.discover:
            raise OptionError("query is missing: give the words to search for, or query_file, or discover")
        return list(dict.fromkeys(queries))

    @property
    def has_dates(self) -> bool:
        return bool(self.date_from or self.date_to)


def _listed_queries(file: Path) -> list[str]:
    try:
        entries = lists.entries(read_text(file, "query_file"), *_QUERY_COLUMNS)
    except ValueError as error:
        raise OptionError(f"query_file: {file} {error}") from None
    entries = [(line, entry) for line, entry in entries if not entry.startswith("```")]  # pasted from Markdown
    if not entries:
        raise OptionError(f"query_file: {file} holds no queries")
    if line := next((line for line, entry in entries if "\t" in entry), None):
        raise OptionError(f"query_file: {file}, line {line} has several columns, and none is headed query")
    return [_words(entry) for _, entry in entries]
