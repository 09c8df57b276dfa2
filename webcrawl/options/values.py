"""Parse option values as people type them. Each parser raises ValueError, saying what it expected."""

import math
import re
from collections.abc import Callable
from typing import Any, TypeVar

import turbohtml

T = TypeVar("T")

FORCE = "force"

_UNITS = {"": 1, "k": 2**10, "m": 2**20, "g": 2**30, "t": 2**40}
_SECONDS = {"": 1.0, "s": 1.0, "ms": 0.001, "m": 60.0, "min": 60.0, "h": 3600.0, "d": 86400.0}
_BOOLEANS = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}


def boolean(value: object) -> bool:
    try:
        return _BOOLEANS[str(value).strip().lower()]
    except KeyError:
        raise ValueError("expected yes or no") from None


def boolean_or_force(value: object) -> bool | str:
    try:
        return FORCE if str(value).strip().lower() == FORCE else boolean(value)
    except ValueError:
        raise ValueError("expected yes, no or force") from None


def count(least: int) -> Callable[[object], int]:
    def read(value: object) -> int:
        text = str(value).strip().replace("_", "")
        if not re.fullmatch(r"\d{1,18}", text, re.A) or int(text) < least:
            raise ValueError(f"expected a whole number, {least} or more")
        return int(text)

    return read


def optional(read: Callable[[object], T]) -> Callable[[object], T | None]:
    return lambda value: None if str(value).strip().lower() in ("", "none") else read(value)


def number(value: object) -> float:
    amount, unit = _amount(value)
    if unit or not math.isfinite(amount):
        raise ValueError("expected a number, 0 or more")
    return amount


def seconds(value: object) -> float:
    amount, unit = _amount(value)
    if unit not in _SECONDS or not math.isfinite(amount):
        raise ValueError("expected seconds, such as 0.5 or 2, or a time such as 90s, 30m or 2h")
    return amount * _SECONDS[unit]


def positive_seconds(value: object) -> float:
    if not (amount := seconds(value)):
        raise ValueError("expected more than 0 seconds")
    return amount


def size(value: object) -> int:
    amount, unit = _amount(value)
    unit = re.sub("i?b$", "", unit)
    if unit not in _UNITS or not 0 < amount < math.inf:
        raise ValueError("expected a size, such as 500KB or 20MB")
    return int(amount * _UNITS[unit])


def _amount(value: object) -> tuple[float, str]:
    # Split a value into number and unit. A comma is a decimal mark, unless exactly three digits follow it.
    found = re.fullmatch(r"(\d+(?:\.\d*|,(?!\d{3}(?!\d))\d+)?|\.\d+) ?([a-z]*)", str(value).strip().lower(), re.A)
    return (float(found[1].replace(",", ".")), found[2]) if found else (math.nan, "")


def choice(*choices: str) -> Callable[[object], str]:
    def read(value: object) -> str:
        if (word := str(value).strip().lower()) not in choices:
            raise ValueError(f"expected {', '.join(choices[:-1])} or {choices[-1]}")
        return word

    return read


def patterns(value: Any) -> tuple[re.Pattern[str], ...]:
    """One regular expression, several on a line each, or a list of them."""
    written = value.splitlines() if isinstance(value, str) else [value] if isinstance(value, re.Pattern) else value
    try:
        return tuple(re.compile(each) for each in written if each)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"not a regular expression: {error}") from None


def selector(value: object) -> str:
    """A CSS selector as a browser reads it."""
    try:
        turbohtml.parse("").select(str(value))
    except turbohtml.SelectorSyntaxError as error:
        raise ValueError(f"not a CSS selector: {error}") from None
    return str(value)


def header_text(value: object) -> str:
    if not (text := str(value).strip()).isprintable():
        raise ValueError("expected one line of text")
    return text
