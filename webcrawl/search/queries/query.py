"""A query: its words, the settings of the form's controls, and any narrowing added to get past a cap."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import NamedTuple

EVERY_CHOICE = "*"
NONSENSE = "xqzvkwjp"
DATES = "dates"

Settings = tuple[tuple[str, str], ...]


class Narrowing(NamedTuple):
    """One value of a control by which a capped query is split."""

    label: str  # empty for the form's range of dates
    value: str  # a choice, or two dates around "..", either of which may be missing
    among: int  # how many parts there are

    def __str__(self) -> str:
        return f"{self.label or DATES}={self.value}"


@dataclass(frozen=True)
class Query:
    words: str = ""
    settings: Settings = ()
    narrowings: tuple[Narrowing, ...] = ()

    @property
    def name(self) -> str:
        """The name shown in items and the summary. Narrowed queries share the name of the original."""
        return "; ".join(filter(None, [self.words, *map("=".join, self.settings)]))

    @property
    def terms(self) -> str:
        """The words that the results are expected to mention."""
        return self.words or " ".join(value for _, value in self.settings)

    @property
    def whole(self) -> "Query":
        return replace(self, narrowings=())

    @property
    def all_settings(self) -> Settings:
        return (*self.settings, *((each.label, each.value) for each in self.narrowings if each.label))

    def narrowed(self, narrowing: Narrowing) -> "Query":
        return replace(self, narrowings=(*self.narrowings, narrowing))

    def period(self, start: date | None, end: date | None) -> tuple[date | None, date | None]:
        """The range of dates to ask for, given the user's."""
        ranges = [each.value.split("..") for each in self.narrowings if not each.label]
        if not ranges:
            return start, end
        first, last = (date.fromisoformat(day) if day else None for day in ranges[-1])
        return first, last


def read_settings(value: object) -> Settings:
    """Parse a mapping, or `Label=value` pairs split by semicolons or lines. A semicolon before no label is literal."""
    if isinstance(value, Mapping):
        return tuple((str(label).strip(), str(text).strip()) for label, text in value.items())
    entries = (entry.strip(" \t\r;") for entry in re.split(r"\n|;(?=[^;=]*=)", str(value)))
    pairs = [entry.partition("=") for entry in entries if entry]
    if not pairs or not all(label.strip() and sign for label, sign, _ in pairs):
        raise ValueError('expected labels and values, such as "County=Kent; Status=*"')
    return tuple((label.strip(), text.strip()) for label, _, text in pairs)
