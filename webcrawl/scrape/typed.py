"""Numbers and dates as people write them, by price-parser and dateparser."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime
from decimal import Decimal
from functools import lru_cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from babel import Locale

TYPES = ("text", "number", "date")

_LONGEST = 200  # characters: more is prose, in which any number would be a guess
_FIGURES = re.compile(r"(?:(?<![\w.])[.,])?\d+(?:(?:[.,]|[ '’](?=\d{3}(?!\d)))\d+)*")
_SCIENTIFIC = re.compile(r"[-+]?\d+(?:\.\d+)?[eE][-+]?\d{1,2}")
_ONE_MARK = re.compile(r"\d{1,3}([.,])\d{3}")  # 1.250 is a little over one, or over a thousand
_MINUS = re.compile(r"(?:^|[\s:(])[-−–](?:[^\w\s]{1,2} ?|[A-Z]{3} ?)?$|^[^\w\s]?[-−–] ?$|^[^\w\s]-$")
_IN_BRACKETS = re.compile(r"\([^\w\s]? ?[\d.,]+[.,]\d+ ?[^\w\s]?\)|\([$£€][\d.,]+\)")  # how accounts show a loss
_SCALES = {
    3: re.compile(r"[kK]\b| ?(?i:thousand|tsd)\b"),
    6: re.compile(r"M\b| ?(?i:million\w*|millones|mio|mln)\b"),
    9: re.compile(r" ?(?i:billions?|bn|mrd|milliard\w*)\b"),
}
_ARABIC_MARKS = str.maketrans("٫٬", ".,")
_ISO_DAY = re.compile(r"(?<!\d)\d{4}-\d\d-\d\d(?!\d)")
_DAY_AND_YEAR = re.compile(r"\d\D+\d{4}|\d{4}\D+\d")
_NUMERIC_DAY = re.compile(r"(?<![\d./-])(\d\d?)([./-]) ?(\d\d?)\2 ?(?:\d{4}|\d\d)(?!\d)")


@dataclass(frozen=True)
class Conventions:
    """What decides between two readings of one text."""

    locale: str = ""  # such as de or en-GB
    written_on: datetime | None = None  # what "yesterday" goes by
    date_order: str = ""

    def for_dates(self, texts: Sequence[str]) -> "Conventions":
        """One date such as 25/03/2021 shows the order of all in its column."""
        days = [day for text in texts if (day := _NUMERIC_DAY.search(text))]
        day_first, month_first = (any(int(day[group]) > 12 for day in days) for group in (1, 3))
        return replace(self, date_order="" if day_first == month_first else "DMY" if day_first else "MDY")

    def must_guess_order(self, text: str) -> bool:
        day = _NUMERIC_DAY.search(text)
        is_open = day and day[2] != "." and int(day[1]) != int(day[3]) and max(int(day[1]), int(day[3])) <= 12
        return bool(is_open) and not self.date_order and str(known_locale(self.locale) or "en") == "en"


@lru_cache(maxsize=64)
def known_locale(name: str) -> "Locale | None":
    from babel import Locale, UnknownLocaleError

    with suppress(ValueError, UnknownLocaleError):
        return Locale.parse(name.strip().replace("-", "_"))
    return None


def number(value: Any, conventions: Conventions) -> int | float | None:
    """The first number in a text; in a text with a currency, the price."""
    from price_parser import Price

    if not isinstance(value, str):
        return value if isinstance(value, int | float) and not isinstance(value, bool) else None
    text = " ".join(value.split()).translate(_ARABIC_MARKS)
    if _SCIENTIFIC.fullmatch(text):
        return float(text)
    if len(text) > _LONGEST or not (found := list(_FIGURES.finditer(text))):
        return None
    currency = Price.fromstring(text).currency
    beside = (m for m in found if text[: m.start()].rstrip().endswith(currency or "\0"))
    before = (m for m in found if text[m.end() :].lstrip().startswith(currency or "\0"))
    figures = next(beside, None) or next(before, found[0])
    written = re.sub("[ '’]", "", figures[0])
    amount = Price.fromstring(written, decimal_separator=_decimal_mark(written, currency, conventions)).amount
    if amount is None or re.search(r"[.,]\d{1,2}\.\d+$|\.\d{1,2},", written):  # a date or a version
        return None
    amount *= next((10**power for power, word in _SCALES.items() if word.match(text, figures.end())), 1)
    if _MINUS.search(text[: figures.start()]) or _IN_BRACKETS.fullmatch(text):
        amount = -amount
    return _plain(amount)


def _plain(amount: Decimal) -> int | float:
    return int(amount) if amount == amount.to_integral_value() else float(amount)


def _decimal_mark(written: str, currency: str | None, conventions: Conventions) -> str | None:
    """None leaves it to price-parser, which takes three digits after a mark for thousands."""
    from babel.numbers import get_decimal_symbol

    if len(marks := re.findall("[.,]", written)) != 1:
        return marks[-1] if len(set(marks)) > 1 else None
    if not _ONE_MARK.fullmatch(written) or written.startswith("0"):
        return str(marks[0])
    return None if currency else get_decimal_symbol(known_locale(conventions.locale) or "en")


def day(value: Any, conventions: Conventions) -> str | None:
    """As ISO 8601. A text that lacks the day, the month or the year is no date."""
    if not isinstance(value, str) or len(text := " ".join(value.split())) > _LONGEST:
        return None
    if written := _ISO_DAY.search(text):
        with suppress(ValueError):
            return date.fromisoformat(written[0]).isoformat()
        return None
    return _parsed_day(text, conventions)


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
        text, settings["DATE_ORDER"] = numeric[0], conventions.date_order or _usual_order(numeric, locale)
    with suppress(ValueError, OverflowError):
        found = dateparser.parse(text, languages=languages, settings=settings)
        if not found and _DAY_AND_YEAR.search(text):  # in a sentence, or in another language than the page's
            within = search_dates(text, languages=languages[:1], settings=settings | {"PARSERS": ["absolute-time"]})
            found = within[0][1] if within else dateparser.parse(text, settings=settings)
        return found.date().isoformat() if found else None
    return None


def _usual_order(numeric: re.Match[str], locale: "Locale | None") -> str:
    if max(int(numeric[1]), int(numeric[3])) > 12:
        return "DMY" if int(numeric[1]) > 12 else "MDY"
    is_month_first = not locale or locale.date_formats["short"].pattern.startswith("M")
    return "MDY" if is_month_first and numeric[2] != "." else "DMY"
