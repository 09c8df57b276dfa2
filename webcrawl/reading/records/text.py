"""The meaning of a cell that has no text, and distinct names for columns."""

from collections.abc import Iterable

from webcrawl.reading.elements import Element, kind_of, squeeze


def stated_text(element: Element) -> str:
    """Return the meaning of an element without text: a control's value, or the name of an icon."""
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
