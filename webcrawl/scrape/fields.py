"""Records with several columns, from a table of extractors."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from webcrawl.scrape import typed
from webcrawl.scrape.extractors import Extractor
from webcrawl.scrape.fragments import Fragment
from webcrawl.scrape.shortfalls import Shortfall, Shortfalls

Record = dict[str, Any]

DETAIL_LINK = "\0link"
"""The key under which a record has the URL of its detail page. No field can have this name."""

_EMPTY: tuple[Any, ...] = (None, [], "")
_READERS = {"number": (typed.number, Shortfall.NOT_A_NUMBER), "date": (typed.day, Shortfall.NOT_A_DATE)}


@dataclass(frozen=True)
class Detail:
    link: Extractor
    fields: "Fields"


@dataclass(frozen=True)
class Fields:
    """As a field of other fields, it gives a list of records if it has `each`, and otherwise one."""

    extractors: Mapping[str, "Extractor | Fields"]
    each: Extractor | None = None
    detail: Detail | None = None
    required: bool = False

    @property
    def columns(self) -> dict[str, "Extractor | Fields"]:
        return {**self.extractors, **(self.detail.fields.extractors if self.detail else {})}

    @property
    def required_names(self) -> list[str]:
        return [name for name, field in self.extractors.items() if field.required]

    def records(self, whole: Fragment, shortfalls: Shortfalls | None = None, prefix: str = "") -> list[Record]:
        """A record in which no field matched is no record. `prefix` goes before a field's name in the summary."""
        shortfalls = shortfalls or Shortfalls()
        records = []
        for part in self.each.parts(whole) if self.each else [whole]:
            record = self._record(part, shortfalls, prefix)
            if any(value not in (None, []) for value in record.values()):
                records.append(record)
            elif self.each and (text := part.data_text):
                shortfalls.add(Shortfall.NO_FIELD, "", whole.page.url, [text])
        for name, field in self.extractors.items():
            if isinstance(field, Extractor) and field.type in _READERS:
                _convert(records, name, field, whole, shortfalls, prefix)
            if field.required and (lacking := sum(record[name] in _EMPTY for record in records)):
                shortfalls.add(Shortfall.MISSING, prefix + name, whole.page.url, count=lacking)
        return records

    def _record(self, part: Fragment, shortfalls: Shortfalls, prefix: str) -> Record:
        record: Record = {}
        for name, field in self.extractors.items():
            if isinstance(field, Fields):
                inner = field.records(part, shortfalls, f"{prefix}{name}.")
                record[name] = inner if field.each else next(iter(inner), None)
            else:
                record[name] = list(field.matches(part)) if field.all else field.first(part)
        if self.detail:
            written = self.detail.link.first(part)
            record[DETAIL_LINK] = part.page.address(str(written)) if written else None
        return record


def _convert(
    records: Sequence[Record], name: str, field: Extractor, whole: Fragment, shortfalls: Shortfalls, prefix: str
) -> None:
    """A column at a time, as one value may show how the others are meant."""
    read, unreadable = _READERS[field.type]
    conventions = replace(whole.conventions, locale=field.locale) if field.locale else whole.conventions
    if field.type == "date":
        conventions = conventions.for_dates([str(each) for record in records for each in _values(record[name])])

    def converted(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(converted, value))
        if value in _EMPTY:
            return None
        if (result := read(value, conventions)) is None:
            shortfalls.add(unreadable, prefix + name, whole.page.url, [str(value)])
        elif field.type == "date" and conventions.must_guess_order(value):
            shortfalls.add(Shortfall.ORDER_GUESSED, prefix + name, whole.page.url, [value])
        return result

    for record in records:
        record[name] = converted(record[name])


def _values(value: Any) -> Iterator[Any]:
    return iter(value if isinstance(value, list) else [value])
