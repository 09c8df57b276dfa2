"""Classify a page's elements by zone (content, or "furniture" such as menus) and by position in its template.

`scrape` and `search` both find a page's repeated blocks here. Each scores them in its own way.
"""

import re
from collections import Counter
from collections.abc import Iterator
from enum import Enum, auto
from functools import cached_property, lru_cache

from webcrawl.reading import vocabulary as says
from webcrawl.reading.elements import Element, ancestors, words
from webcrawl.reading.page import Page

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")

_SECTIONS = frozenset(["div", "section", "table", "ul", "ol", "dl", "p", "span"])
_NAMED_ENTRY = re.compile(r"\b(?:card|entry|item|post|result|hit) header|\bhentry\b")
# a class such as `no-footer` does not mark a footer
_ABOUT_CONTENTS = re.compile(r"\b(?:no|has|with|without|empty) \w+")
_PLAIN_CLASS = re.compile(r"[A-Za-z][\w-]*", re.ASCII)
_STATE = re.compile(
    r"\b(?:row|line|item|bg|tr)?(?:odd|even|first|last|active|selected|current|alt|alternat\w+|light|dark|featured|"
    r"sticky|clear|clearfix)(?:row|line|item|bg)?\b|^(?:is|has) |\d$"
)


class Zone(Enum):
    UNKNOWN = auto()
    MAIN = auto()
    RESULTS = auto()
    FURNITURE = auto()


class PageLayout:
    def __init__(self, page: Page) -> None:
        self.page = page
        self.names = {node: words(node.get("id"), node.get("class"), node.get("role")) for node in page.elements}
        self.zones: dict[Element | None, Zone] = {None: Zone.UNKNOWN}
        self.adverts: set[Element] = set()
        self.frames = frames = self._frames()
        for node in page.elements:
            parent = node.getparent()
            self.zones[node] = self._zone(node, self.zones[parent])
            is_named_advert = node not in frames and says.ADVERT.search(self.names[node])
            if parent in self.adverts or is_named_advert or "sponsored" in node.get("rel", ""):
                self.adverts.add(node)

    @cached_property
    def places(self) -> dict[Element, int]:
        """A number for each element's template position. Repeated siblings share one, as do their matching children."""
        return self._places(by_column=True)

    @cached_property
    def places_across_columns(self) -> dict[Element, int]:
        """Like `places`, but all the cells of a table row share a position, as suits layout tables."""
        return self._places(by_column=False)

    def _places(self, *, by_column: bool) -> dict[Element, int]:
        numbers: dict[tuple[int, str, bool], int] = {}
        places = {self.page.tree: -1}
        for parent in self.page.elements:
            for child, step in _steps(parent, by_column) if len(parent) else ():
                places[child] = numbers.setdefault((places.get(parent, -1), step, child in self.frames), len(numbers))
        return places

    def _frames(self) -> set[Element]:
        """Return the wrappers of the main content. Their classes, such as `has-sidebar`, do not describe them."""
        frames: set[Element] = set()
        for node in reversed(self.page.elements):
            is_content = node.tag in ("main", "body") or node.get("role") == "main"
            if is_content or node in frames or (node.tag == "h1" and not _is_linked(node)):
                frames.update(outer for outer in (node, node.getparent()) if outer is not None)
        return frames

    def _zone(self, node: Element, around: Zone) -> Zone:
        if node.tag in ("html", "body"):
            return around
        if node.tag == "main" or node.get("role") == "main":
            return Zone.MAIN
        if self.is_furniture(node):
            return Zone.FURNITURE
        is_results = self.names[node] and around is not Zone.FURNITURE and says.RESULT.search(self.names[node])
        return Zone.RESULTS if is_results else around

    def is_furniture(self, node: Element) -> bool:
        """Whether its own markup makes it a menu, a sidebar or the like."""
        if node.tag in ("nav", "aside", "header", "footer"):
            return True
        names = self.names[node]
        # A record's classes may contain any word, as in `tag-popular`.
        if not names or node in self.frames or node.tag in ("article", "li", "tr") or _NAMED_ENTRY.search(names):
            return False
        return bool(says.FURNITURE.search(_ABOUT_CONTENTS.sub("", names)))


def _is_linked(heading: Element) -> bool:
    return heading.find(".//a") is not None or any(node.tag in ("a", "article", "li") for node in ancestors(heading, 3))


def _steps(parent: Element, by_column: bool) -> Iterator[tuple[Element, str]]:
    """A name for each child that is the same for children that repeat, and differs for the others."""
    tags = Counter(child.tag for child in parent)
    classes = commonest_classes(list(parent))
    for position, child in enumerate(parent):
        if by_column and child.tag in ("td", "th") and not _is_grid_cell(child):
            yield child, f"{child.tag} {position}"
        elif child.tag in _SECTIONS:
            identity = child.get("id", "")
            is_landmark = (
                not classes[child] and tags[child.tag] < 5 and _is_stable(identity) and not _has_digit(identity)
            )
            yield child, f"{child.tag}.{classes[child]}#{identity if is_landmark else ''}"
        else:
            yield child, child.tag


def _is_grid_cell(cell: Element) -> bool:
    """Whether a cell holds a whole card, rather than one column of a row."""
    return any(child.tag in HEADINGS for child in cell)


def commonest_classes(elements: list[Element]) -> dict[Element, str]:
    """Map each element to the stable class that it shares with most of the others."""
    classes = {element: stable_classes(element) for element in elements}
    counts = Counter((element.tag, name) for element, names in classes.items() for name in set(names))

    def commonest(element: Element) -> str:
        # Ignore a unique class with a digit in it, which may contain the record's id.
        names = (name for name in classes[element] if counts[element.tag, name] > 1 or not _has_digit(name))
        return max(names, key=lambda name: counts[element.tag, name], default="")

    return {element: commonest(element) for element in elements}


def stable_classes(element: Element) -> list[str]:
    """Return the element's stable classes, without those that vary by record, such as `odd` and `post-17`."""
    return list(filter(_is_stable, element.get("class", "").split()))


def stable_class(element: Element) -> str:
    return next((name for name in stable_classes(element) if not _has_digit(name)), "")


@lru_cache(maxsize=4096)
def _is_stable(name: str) -> bool:
    return bool(_PLAIN_CLASS.fullmatch(name)) and not _STATE.search(words(name))


def _has_digit(name: str) -> bool:
    return any(map(str.isdigit, name))
