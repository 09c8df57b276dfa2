"""Numbers as people read them."""

from collections.abc import Callable, Sequence

MOST_NAMED = 5


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' if number != 1 else ''}"


def some(names: Sequence[str], shown: Callable[[str], str] = str) -> str:
    """The first few names, and how many more there are."""
    rest = len(names) - MOST_NAMED
    return ", ".join(map(shown, names[:MOST_NAMED])) + (f" and {rest:,} more" if rest > 0 else "")


def duration(seconds: float) -> str:
    minutes = int(seconds // 60)
    return f"{seconds:.1f} s" if minutes < 2 else f"{minutes} min" if minutes < 120 else f"{minutes / 60:.1f} h"


def spelled_size(amount: float) -> str:
    for unit in ("bytes", "KB", "MB", "GB"):
        if amount < 1000 or unit == "GB":
            break
        amount /= 1024
    return f"{amount:.3g} {unit}"
