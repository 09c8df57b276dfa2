"""Dates as people type them. A year or a month alone is a period, with a first day and a last."""

import calendar
import re
from datetime import date

_MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
_EXPECTED = "expected a date with its whole year, such as 2020-01-31, 31 Jan 2020, 2020-01 or 2020"


def first_day(value: object) -> date:
    return _period(value)[0]


def last_day(value: object) -> date:
    return _period(value)[1]


def _period(value: object) -> tuple[date, date]:
    year, month, day = _parts(str(value).strip().lower())
    try:
        first = date(year, 1 if month is None else month, 1 if day is None else day)
    except ValueError:
        raise ValueError("there is no such date") from None
    last_month = month or 12
    return first, date(year, last_month, day or calendar.monthrange(year, last_month)[1])


def _parts(text: str) -> tuple[int, int | None, int | None]:
    text = re.sub(r"[t ]\d\d?:\d\d[\d:.]*(?:z|[+-][\d:]+)?$", "", text)  # a time of day
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", text)
    text = re.sub(r"(?<=\d)(?:st|nd|rd|th)\b|\bof\b|[年月日]", " ", text)
    numbers, names = re.findall(r"\d+", text), re.findall(r"[^\W\d_]+", text)
    years = [number for number in numbers if len(number) == 4]
    rest = [int(number) for number in numbers if len(number) <= 2]
    named = [n for name in names for n, month in enumerate(_MONTHS, 1) if len(name) > 2 and month.startswith(name)]
    if len(years) != 1 or len(rest) != len(numbers) - 1 or len(named) != len(names) or len(named + rest) > 2:
        raise ValueError(_EXPECTED)
    if len(named) > 1:
        raise ValueError(_EXPECTED)
    if len(rest) == 2 and numbers[0] != years[0]:
        rest = _month_and_day(*rest, year=years[0], is_dotted="." in text)
    month, day, *_ = [*named, *rest, None, None]
    return int(years[0]), month, day


def _month_and_day(first: int, second: int, *, year: str, is_dotted: bool) -> list[int]:
    if first > 12 or first == second or (is_dotted and second <= 12):  # dates with dots put the day first
        return [second, first]
    if second > 12:
        return [first, second]
    raise ValueError(f"is ambiguous: write {year}-{second:02}-{first:02} or {year}-{first:02}-{second:02}")
