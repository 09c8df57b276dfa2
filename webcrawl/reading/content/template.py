"""A site's template: the texts that most of its pages repeat, and the removal of the boxes that hold them.

Only boxes before and after a page's own text go. What pages repeat within it, such as "Parameters", is content.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import Self

from turbohtml import Element, Node, Text

from webcrawl.reading.content.furniture import is_data_table
from webcrawl.reading.content.measures import length, letters, lineage, texts
from webcrawl.reading.readable import HEADINGS
from webcrawl.reading.visible_text import INLINE

FEWEST_PAGES = 3

_BOXES = frozenset("body div section article main header footer aside center form table tbody tr td font span".split())  # noqa: SIM905
_OF_LAYOUT = _BOXES | {"nav", "ul"}
_TIME = re.compile(r"^\d+ \w+ ago$|^\d{4}-\d\d-\d\d\b[\d :T]*$")
_LONGEST_KEY = 120
_NEARLY_ALL = 0.9
_MOST_REPLACED = 3  # a page that lacks more of the usual texts has another layout, not other values
_PICTURE = "a picture"  # stands for one, so that it weighs as much as two words
_LONGEST_NOTICE = 400  # characters; longer prose beside a page's heading is its own, even if its variants repeat it
_MOST_OWN_IN_MENU = 80  # characters, such as the name of the current page


class _Kind(Enum):
    OWN = auto()
    TEMPLATE = auto()
    UNDECIDED = auto()  # it has no text, or only links


@dataclass(frozen=True)
class Template:
    repeated: frozenset[str] = frozenset()  # by most pages of one part of the site
    site_wide: frozenset[str] = frozenset()  # by most pages of the whole site
    constant: frozenset[str] = frozenset()  # by nearly all pages of the part or of the site, and replaced by none

    @classmethod
    def learned_from(cls, pages: Collection[Collection[str]], site: Self | None = None) -> Self:
        """`pages` has the `placed_texts` of each page. `site` is the whole site's template, if they are a part."""
        counts = Counter(text for page in pages for text in page)
        least = max(FEWEST_PAGES, len(pages) / 2)
        repeated = frozenset(text for text, count in counts.items() if count >= least)
        constant = frozenset(text for text in repeated if counts[text] >= _NEARLY_ALL * len(pages))
        constant -= {text for page in pages for text in _replaced(constant, page)}
        if not site:
            return cls(repeated, repeated, constant)
        return cls(repeated | site.site_wide, site.site_wide, constant | site.constant)

    def remove_from(self, body: Element, heading: Element | None, titles: Collection[str]) -> None:
        """`titles` are those of the page and its neighbours, which a pager shows without linking them."""
        if not self.repeated:
            return
        trimmer = _Trimmer(self, heading, set(map(letters, titles)))
        if trimmer.kind(body) is _Kind.OWN:  # otherwise nothing tells the page's content from the template
            trimmer.trim(body, from_end=False)
            trimmer.trim(body, from_end=True)


def _replaced(usual: frozenset[str], page: Collection[str]) -> set[str]:
    """Return the usual texts for which a page has others in the same place, as "Sold out" for "In stock"."""
    lacking = usual.difference(page)
    if len(lacking) > _MOST_REPLACED:
        return set()
    places = {key.partition(" ")[0] for key in page if key not in usual}
    return {key for key in lacking if key.partition(" ")[0] in places}


def placed_texts(body: Element) -> set[str]:
    return {key for key, _, _ in _keyed_texts(body)}


def _keyed_texts(root: Element) -> Iterator[tuple[str, str, bool]]:
    """Yield (key, text, is in a link). The key has the text's place, as an index page may repeat the menu's words."""
    places: dict[Element, str] = {}
    for text, block, is_linked in texts(root):
        if text := " ".join(text.split()):
            if block not in places:
                places[block] = _place(block)
            yield f"{places[block]} {text[:_LONGEST_KEY]}", text, is_linked
    for picture in [root] if root.tag == "img" else root.select("img"):
        name = (picture.attr("src") or "").rpartition("/")[2]
        yield f"{_place(picture)} <{name[:_LONGEST_KEY]}>", _PICTURE, picture.closest("a[href]") is not None


def _place(block: Element) -> str:
    box = block.closest("div, section, nav, aside, header, footer, main, body") or block
    name = "" if box.tag == "body" else (box.attr("class") or box.attr("id") or "").partition(" ")[0]
    return f"{box.tag}.{name}{'>h' if block.matches(HEADINGS) else ''}"


class _Trimmer:
    def __init__(self, template: Template, heading: Element | None, titles: set[str]) -> None:
        self._template, self._titles = template, titles
        is_own = heading and any(key not in template.repeated for key, _, _ in _keyed_texts(heading))
        self._holders = lineage(heading) if heading and is_own else []

    def trim(self, box: Element, *, from_end: bool) -> None:
        """Remove the template from one end of `box`, up to the page's own text, and then from that end of that."""
        while inner := self._trim_children(box, from_end):
            box = inner

    def _trim_children(self, box: Element, from_end: bool) -> Element | None:
        children = [child for child in box.children if isinstance(child, Element | Text)]
        has_kept = False
        for child in reversed(children) if from_end else children:
            kind = self.kind(child)
            if kind is _Kind.TEMPLATE and self._is_in_text(child, from_end, has_kept):
                return None
            if kind is _Kind.OWN:
                return child if isinstance(child, Element) and self._is_box(child) else None
            if kind is _Kind.TEMPLATE:
                child.extract()
            else:
                has_kept |= bool(child.text.strip())
        return None

    def _is_box(self, element: Element) -> bool:
        if element.tag == "table":  # of layout, and not of data
            return element in self._holders
        return element.tag in _BOXES or "-" in element.tag

    def _is_in_text(self, node: Node, from_end: bool, has_kept: bool) -> bool:
        """Whether something that the site repeats is a part of the page's text all the same."""
        if not isinstance(node, Element):
            return not (isinstance(node.parent, Element) and node.parent.tag == "body")
        if node.tag in INLINE and self._continues_line(node, from_end):
            return True
        if node.matches(HEADINGS):
            return from_end and has_kept
        if not from_end or not isinstance(parent := node.parent, Element):
            return False
        before = next(
            (each for each in node.previous_siblings if isinstance(each, Element) and each.text.strip()), None
        )
        if before and before.matches(HEADINGS):
            return True
        is_like_last = before and (before.tag, before.attr("class")) == (node.tag, node.attr("class"))
        if is_like_last and node.select_one(HEADINGS) and (node.tag == "section" or node.attr("class")):
            return before not in self._holders  # one section among others
        if parent.tag == "body":
            return False
        total, prose = length(node.text), sum(length(text) for text, _, is_linked in texts(node) if not is_linked)
        if node.tag in ("p", "ul", "ol", "dl", "table", "blockquote") and 2 * prose > total:
            return True
        if node.closest("main, article, [role=main]"):
            return total > _LONGEST_NOTICE
        return prose > _LONGEST_NOTICE and parent in self._holders[:3]

    def _continues_line(self, element: Element, from_end: bool) -> bool:
        """Whether the page's own words run on into the element, as in "Changed on 3 May by <b>Ann</b>"."""
        inward = element.previous_sibling if from_end else element.next_sibling
        return isinstance(inward, Text) and self.kind(inward) is _Kind.OWN

    def _is_beside_heading(self, element: Element) -> bool:
        if element.closest("main, article, [role=main]"):
            return True
        if not isinstance(parent := element.parent, Element) or parent not in self._holders[:3]:
            return False
        return parent.tag != "body" or element.tag in ("p", "ul", "ol", "dl", "table")

    def kind(self, node: Node) -> _Kind:
        if not isinstance(node, Element):
            text = " ".join(node.text.split())
            if not any(map(str.isalnum, text)) or not isinstance(node.parent, Element):
                return _Kind.UNDECIDED
            key = f"{_place(node.parent)} {text[:_LONGEST_KEY]}"
            return _Kind.TEMPLATE if key in self._template.site_wide else _Kind.OWN
        if node in self._holders or node.tag == "pre" or node.find("pre"):
            return _Kind.OWN
        if node.tag == "table" and is_data_table(node) and not node.select_one("a[href]"):
            return _Kind.OWN
        # A loose line that the pages of one folder share is as likely to be their text.
        known = self._template.repeated if node.tag in _OF_LAYOUT or "-" in node.tag else self._template.site_wide
        repeated = repeated_links = own_links = own = 0
        may_be_value = self._is_beside_heading(node)  # such as "In stock", which most pages have and some do not
        for key, text, is_linked in _keyed_texts(node):
            if is_linked and _TIME.search(text) and letters(text) not in self._titles:
                return _Kind.OWN  # such as "Opened 3 days ago", whose link does not make it a menu
            if key in known and (is_linked or not may_be_value or key in self._template.constant):
                repeated += len(text)
                repeated_links += len(text) if is_linked else 0
            elif is_linked or (self._holders and letters(text) in self._titles):
                own_links += len(text)
            elif any(map(str.isalnum, text)) and (own := own + len(text)) > _MOST_OWN_IN_MENU:
                return _Kind.OWN
        if 2 * own > repeated_links:
            return _Kind.OWN
        is_list_of_page = own_links > 8 * repeated or (own_links > repeated and node.select_one("li, dt") is not None)
        return _Kind.TEMPLATE if repeated and not is_list_of_page else _Kind.UNDECIDED
