"""Short CSS selectors for elements, which should also hold on other pages of their kind."""

import re
from collections.abc import Iterator, Sequence

from webcrawl.reading.elements import Element, css_path
from webcrawl.reading.page import Page
from webcrawl.reading.records.layout import lasting_classes
from webcrawl.reading.records.parts import meaningful_class

_PLAIN_NAME = re.compile(r"[A-Za-z][A-Za-z_-]*")
_PLAIN_TAG = re.compile(r"[a-z][a-z\d-]*")
_LONGEST = 12


def selector_for(page: Page, elements: Sequence[Element]) -> str:
    """One that matches these elements and no others."""
    wanted = [element.node for element in elements]
    for css in selectors_of(elements):
        is_particular = "." in css or "#" in css or ">" in css  # a bare `li` would match anything on the next page
        if is_particular and page.document.select(css) == wanted:
            return css
    parents = dict.fromkeys(parent for element in elements if (parent := element.getparent()) is not None)
    css = ", ".join(f"{css_path(parent)} > {_step(elements)}" for parent in parents)
    return css if css and page.document.select(css) == wanted else ", ".join(map(css_path, elements))


def selectors_of(elements: Sequence[Element]) -> Iterator[str]:
    """Ever longer ones that match all these elements."""
    css, level = "", list(elements)
    for _ in range(_LONGEST):
        css = f"{_step(level)} > {css}" if css else _step(level)
        yield css
        parents = dict.fromkeys(element.getparent() for element in level)
        if None in parents:
            return
        level = [parent for parent in parents if parent is not None]


def _step(elements: Sequence[Element]) -> str:
    first = elements[0]
    tag = first.tag if all(each.tag == first.tag for each in elements) and _PLAIN_TAG.fullmatch(first.tag) else "*"
    if len(elements) == 1 and _PLAIN_NAME.fullmatch(first.get("id", "")):
        return f"{tag}#{first.get('id')}"
    names = filter(None, (meaningful_class(first), *lasting_classes(first)))
    shared = next((name for name in names if all(each.node.has_class(name) for each in elements)), "")
    return f"{tag}.{shared}" if shared else tag
