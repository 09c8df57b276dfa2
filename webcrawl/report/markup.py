"""HTML in which text stays text. A template engine would take longer to load than the whole report takes to write."""

from collections.abc import Iterable
from html import escape


class Html(str):
    """Markup of our own, which `fill` leaves as it is."""


def fill(template: str, *values: object, **named: object) -> Html:
    """`str.format`, with every value escaped unless it is a number or Html."""
    return Html(template.format(*map(_safe, values), **{name: _safe(value) for name, value in named.items()}))


def joined(parts: Iterable[Html]) -> Html:
    return Html("\n".join(parts))


def _safe(value: object) -> object:
    return value if isinstance(value, Html | int | float) else escape(str(value))
