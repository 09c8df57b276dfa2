"""The types of fields, the conventions by which they are read, and dates as people write them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from webcrawl.reading.visible_text import RAISED_DIGITS, SEAM

if TYPE_CHECKING:
    from babel import Locale

TYPES = ("text", "number", "date")

LONGEST = 200  # characters: more is prose, in which any number would be a guess

_MARKS = re.compile(rf"\[?[{RAISED_DIGITS}]+\]?|{SEAM}")
_TIME = re.compile(
    r"(?<![\d.:])\d\d?(?:(?:[:.h]\d\d(?::\d\d)?(?![.\d]))(?: ?[ap]\.?m\b\.?| ?h\b| Uhr)?| ?[ap]\.?m\b\.?| Uhr)"
    r"|\b(?:noon|midnight)\b",
    re.IGNORECASE,
)
_ISO_DAY = re.compile(r"(?<!\d)\d{4}-\d\d-\d\d(?!\d)")
_DAY_AND_YEAR = re.compile(r"\d\D+\d{4}|\d{4}\D+\d")
_NUMERIC_DAY = re.compile(
    r"(?<![\d./-])(\d\d?)([./-]|[ ,](?=\d\d?[ ,]\d{4})) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)",
)
# Dotted numbers that no date is written as: versions and addresses.
_VERSION = re.compile(
    r"\b(?:v|version |release )\d+(?:\.\d\d?){2,}\b"
    r"|(?<![\d.])(?:\d{1,3}(?:\.\d{1,3}){3,}|\d\d?\.\d+\.(?:\d{3}|\d))(?![\d:])",
    re.IGNORECASE,
)
_DURATION = re.compile(
    r"(?:\d+(?:[.,]\d+)? ?(?:[smhdwy]|(?:sec|second|min|minute|hr|hour|day|week|month|year)s?)\b[., ]*)+", re.IGNORECASE
)
# In these, 21/03/04 is year/month/day. Other languages are officially year-first too, but often put the day first.
_YEAR_FIRST_LANGUAGES = ("ja", "ko", "zh")


@dataclass(frozen=True)
class Conventions:
    """The context that resolves ambiguous numbers and dates."""

    locale: str = ""  # such as de or en-GB
    written_on: datetime | None = None  # the base for relative dates such as "yesterday"
    is_locale_given: bool = False  # by the user; otherwise it is the page's language
    decimal_mark: str = ""  # the one that the column shows
    date_orders: frozenset[str] = frozenset()  # those that the column shows: DMY, MDY or both


@lru_cache(maxsize=64)
def known_locale(name: str) -> "Locale | None":
    from babel import Locale, UnknownLocaleError

    with suppress(ValueError, UnknownLocaleError):
        return Locale.parse(name.strip().replace("-", "_"))
    return None


def orders_shown(texts: Iterable[str]) -> set[str]:
    """Return the orders that dates such as 25/03/2021 show."""
    days = ((int(day[1]), int(day[3])) for text in texts if (day := _NUMERIC_DAY.search(text)))
    return {
        "DMY" if first > 12 else "MDY"
        for first, second in days
        if 0 < min(first, second) <= 12 < max(first, second) <= 31
    }


def is_ambiguous(text: str) -> bool:
    """Whether a date is another one if its day and month are swapped."""
    day = None if _ISO_DAY.search(text) else _NUMERIC_DAY.search(text)
    return bool(day and int(day[1]) != int(day[3]) and max(int(day[1]), int(day[3])) <= 12)


def order_of(text: str, conventions: Conventions) -> str:
    """Return the order in which to read an ambiguous date, or "" if nothing settles it."""
    if len(conventions.date_orders) == 1:
        return min(conventions.date_orders)
    if conventions.date_orders and not conventions.is_locale_given:
        return ""
    if (day := _NUMERIC_DAY.search(text)) and day[2] == ".":
        return "DMY"
    if not (locale := known_locale(conventions.locale)) or str(locale) == "en":
        return ""
    first = _first_part(locale)
    if first != "d" and not conventions.is_locale_given:  # themes say en-US wherever the site is
        return ""
    return "MDY" if first == "M" else "DMY"


def _first_part(locale: "Locale") -> str:
    """Return d, M or y: what the locale's short dates begin with."""
    return str(locale.date_formats["short"].pattern[0])


def day(value: Any, conventions: Conventions) -> str | None:
    """Return the date as ISO 8601, or None if the text lacks the day, the month, the year or a known order."""
    if not isinstance(value, str) or len(text := " ".join(_MARKS.sub(" ", value).split())) > LONGEST:
        return None
    if _DURATION.fullmatch(text):  # dateparser would count it back from today
        return None
    text = _VERSION.sub("", text).strip()
    written = _ISO_DAY.search(text)
    before = text[: digits.start()] if (digits := written or _NUMERIC_DAY.search(text)) else ""
    if _DAY_AND_YEAR.search(before) and (first := day(before, conventions)):
        return first
    if written:
        with suppress(ValueError):
            return date.fromisoformat(written[0]).isoformat()
        return None
    if _TIME.search(text) and not _DAY_AND_YEAR.search(text) and not _NUMERIC_DAY.search(text):
        # dateparser takes a time for today, or its hour for a year, so the rest must be a date on its own.
        text = " ".join(_TIME.sub(" ", text).split()).strip(" ,-–@")
    return _parsed_day(text, conventions) if text else None


def days_by_order(value: Any, conventions: Conventions) -> dict[str, str | None]:
    return {order: day(value, replace(conventions, date_orders=frozenset([order]))) for order in ("DMY", "MDY")}


@lru_cache(maxsize=4096)
def _parsed_day(text: str, conventions: Conventions) -> str | None:
    import dateparser
    from dateparser.data.languages_info import language_order
    from dateparser.search import search_dates

    locale = known_locale(conventions.locale)
    languages = [locale.language, "en"] if locale and locale.language in language_order else ["en"]
    settings: Any = {"STRICT_PARSING": True, "PARSERS": ["relative-time", "absolute-time"]}
    if conventions.written_on:
        settings["RELATIVE_BASE"] = conventions.written_on
    if numeric := _NUMERIC_DAY.search(text):
        order = order_of(text, conventions) if is_ambiguous(text) else "MDY" if int(numeric[3]) > 12 else "DMY"
        if len(numeric[4]) == 2 and locale and locale.language != "en" and _first_part(locale) == "y":
            order = "YMD" if conventions.is_locale_given or locale.language in _YEAR_FIRST_LANGUAGES else ""
        may_be_a_time = numeric[2] == "." and len(numeric[4]) == 2 and order == "MDY"  # as 10.30.15 is
        is_month_first = conventions.is_locale_given and locale and _first_part(locale) == "M"
        if not order or (may_be_a_time and not is_month_first):
            return None
        text, settings["DATE_ORDER"] = numeric[0], order
    with suppress(ValueError, OverflowError):
        found = dateparser.parse(text, languages=languages, settings=settings)
        if not found and _DAY_AND_YEAR.search(text):  # in a sentence, or in another language than the page's
            within = search_dates(text, languages=languages[:1], settings=settings | {"PARSERS": ["absolute-time"]})
            found = within[0][1] if within else dateparser.parse(text, settings=settings)
        return found.date().isoformat() if found else None
    return None
