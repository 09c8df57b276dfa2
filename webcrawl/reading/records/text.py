"""What a reader sees in one cell or part of a record."""

import re
from collections.abc import Iterable

from webcrawl.reading.elements import Element, kind_of, leading_text, squeeze, text_after, walk

INLINE = frozenset(
    "a abbr b bdi big cite code data del em font i ins kbd mark nobr q s samp small span strong sub sup time tt u "  # noqa: SIM905
    "var wbr".split()
)
_NO_TEXT = frozenset(["script", "style", "template", "select", "datalist", "svg", "noscript"])
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)


def is_unseen(element: Element) -> bool:
    """Whether its own markup keeps its text from a reader, as with a cell's sort key."""
    return (
        element.tag in _NO_TEXT
        or element.get("hidden") is not None
        or bool(_HIDING_STYLE.search(element.get("style", "")))
    )


def shown_text(element: Element) -> str:
    """All of its text on one line; with none, what its pictures stand for."""
    if not len(element):
        return squeeze(element.node.text)
    pieces = []
    for node, starts in walk(element, lambda node: node is not element and is_unseen(node)):
        gap = "" if node.tag in INLINE else " "
        pieces.append(gap + (leading_text(node) if starts else "" if node is element else text_after(node)))
    return squeeze("".join(pieces)) or squeeze(" ".join(image.get("alt", "") for image in element.iter("img")))


def stated_text(element: Element) -> str:
    """What an element with no words stands for: a control's value, or the name of an icon."""
    for node in element.iter():
        if node.tag == "select":
            options = list(node.iter("option"))
            chosen = [option for option in options if option.get("selected") is not None] or options[:1]
            return ", ".join(squeeze(option.node.text) for option in chosen)
        if node.tag == "input" and kind_of(node) in ("checkbox", "radio"):
            return "no" if node.get("checked") is None else "yes"
        if node.tag == "input" and kind_of(node) not in ("hidden", "password", "submit", "button", "image", "reset"):
            return squeeze(node.get("value", ""))
        name = node.node.text if node.tag == "title" else node.get("aria-label") or node.get("title") or ""
        if name := squeeze(name):
            return name
    return ""


def distinct(names: Iterable[str]) -> list[str]:
    """The same names, with a number after each that was used before: `Price`, `Price 2`."""
    taken: dict[str, int] = {}
    for name in names:
        free = name
        while free in taken:
            taken[name] += 1
            free = f"{name} {taken[name]}"
        taken[free] = 1
    return list(taken)
