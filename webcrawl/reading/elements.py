"""A parsed page, and the ways of reading its elements that every guess here shares."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import TypeAlias

from lxml import etree
from parsel import Selector

from webcrawl.web.urls import resolve

Element: TypeAlias = etree._Element

_NEVER_SHOWN = ("script", "style", "template")
_INLINE = frozenset(["a", "abbr", "b", "code", "em", "font", "i", "mark", "small", "span", "strong", "sub", "sup", "u"])
_SURROGATE = re.compile("[\ud800-\udfff]")
_WORD_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=\d)|(?<=\d)(?=[A-Za-z])|[\W_]+")
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_PLAIN_NAME = re.compile(r"[A-Za-z][\w-]*", re.ASCII)
_FAR_ENOUGH = 40


class Page:
    """HTML as parsel parses it, so that users' selectors and form indexes mean what they do in Scrapy."""

    def __init__(self, html: str, url: str) -> None:
        self._selector = Selector(text=_SURROGATE.sub("\ufffd", html) or "<html>", type="html")
        self.root: Element = self._selector.root
        # lxml makes a second root of whatever follows </html>; a browser shows it as part of the page.
        for stray in list(self.root.itersiblings("html")):
            self.root.extend(stray)
        etree.strip_tags(self.root, etree.Comment, etree.ProcessingInstruction)
        self.url = resolve(url, url) or url
        declared = self.root.find(".//base[@href]")
        self.base = self.url if declared is None else resolve(declared.get("href", ""), self.url) or self.url

    def select(self, css: str) -> list[Element]:
        """The elements that match a CSS selector."""
        return [match.root for match in self._selector.css(css) if isinstance(match.root, etree._Element)]

    def resolve(self, reference: str) -> str | None:
        """The absolute URL of a reference, if it leads to the web."""
        url = resolve(reference, self.base)
        return url if url and url.startswith(("http://", "https://")) else None

    def destination(self, link: Element) -> str | None:
        """Where a link leads, unless it stays on this page."""
        reference = link.get("href", "").strip()
        url = self.resolve(reference) if reference and not reference.startswith("#") else None
        return url if url and without_fragment(url) != without_fragment(self.url) else None

    @cached_property
    def elements(self) -> list[Element]:
        """In document order. Holding them also spares lxml a walk to the root each time it frees one."""
        return list(self.root.iter())

    @cached_property
    def hidden(self) -> set[Element]:
        """The elements that the markup alone keeps out of sight."""
        hidden: set[Element] = set()
        for element in self.elements:
            if (
                element.getparent() in hidden
                or element.tag in _NEVER_SHOWN
                or element.get("hidden") is not None
                or (element.tag not in ("html", "body") and _HIDING_STYLE.search(element.get("style", "")))
            ):
                hidden.add(element)
        return hidden

    def css_path(self, element: Element) -> str:
        """A selector by which a browser finds the element: its id or class if that is unique, else its position."""
        steps: list[str] = []
        for node in (element, *element.iterancestors()):
            names = [("#", node.get("id", "")), *((".", name) for name in node.get("class", "").split()[:5])]
            for sign, name in names if len(steps) < 8 else ():
                if _PLAIN_NAME.fullmatch(name) and len(self.select(sign + name)) == 1:
                    return " > ".join([sign + name, *steps])
            tag = node.tag if _PLAIN_NAME.fullmatch(node.tag) else "*"
            place = 1 + sum(1 for _ in node.itersiblings(node.tag, preceding=True))
            steps.insert(0, tag if tag in ("html", "body", "*") else f"{tag}:nth-of-type({place})")
        return " > ".join(steps)


def without_fragment(url: str) -> str:
    return url.partition("#")[0]


def ancestors(element: Element, most: int = _FAR_ENOUGH) -> list[Element]:
    """Nearest first, and bounded so that deep nesting cannot make a loop over elements quadratic."""
    return list(islice(element.iterancestors(), most))


def text_pieces(element: Element, leave_out: Element | None = None) -> Iterator[str]:
    """The text inside an element, piece by piece, with a space wherever a block begins or ends."""
    walk = etree.iterwalk(element, events=("start", "end"))
    for event, node in walk:
        gap = "" if node.tag in _INLINE else " "
        if event == "end":
            yield gap + ("" if node is element else node.tail or "")
        elif node is leave_out or node.tag in _NEVER_SHOWN or node.tag == "select":
            walk.skip_subtree()
        else:
            yield gap + (node.text or "")


def text_of(element: Element, limit: int = 300, leave_out: Element | None = None) -> str:
    """The start of an element's text, on one line. The work is bounded by `limit`, not by the element's size."""
    return squeeze("".join(islice(text_pieces(element, leave_out), limit)))[:limit]


def squeeze(text: str) -> str:
    return " ".join(text.split())


def words(*identifiers: str | None) -> str:
    """Identifiers as lower-case words: `btnSearch_2` gives `btn search 2`."""
    return squeeze(_WORD_JOINT.sub(" ", " ".join(name[:300] for name in identifiers if name))).lower()


def names_of(element: Element) -> str:
    """What the page's author calls an element."""
    return words(*(element.get(name) for name in ("id", "class", "name", "role")))


def captions_of(element: Element) -> list[str]:
    """What a person sees or hears on a link or button, the most visible first."""
    images = list(islice(element.iter("img"), 2))
    captions = [
        element.get("value") if element.tag == "input" and kind_of(element) != "image" else text_of(element, 100),
        *(node.get(name) for node in (element, *images) for name in ("aria-label", "alt", "title")),
    ]
    return [squeeze(caption[:200]).lower() for caption in captions if caption and caption.strip()]


def icons_of(element: Element) -> str:
    """The names of the pictures and icon fonts on a link or button."""
    nodes = list(islice(element.iter(), 5))
    files = [node.get("src", "").rpartition("/")[2] for node in nodes if not node.get("src", "").startswith("data:")]
    return words(*files, *(node.get("class") for node in nodes[1:]))


def kind_of(control: Element) -> str:
    """A control's type, with HTML's defaults; the tag for anything else."""
    default = {"input": "text", "button": "submit"}.get(control.tag)
    return control.get("type", "").strip().lower() or default if default else control.tag


def weigh(*evidence: tuple[float, object]) -> float:
    """The sum of the weights whose evidence was seen."""
    return sum(weight for weight, seen in evidence if seen)
