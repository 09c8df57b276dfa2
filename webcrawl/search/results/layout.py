"""What the parts of a page are for, and which links were printed by the same line of its template."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from urllib.parse import parse_qsl, urlsplit

from webcrawl.reading import vocabulary as says
from webcrawl.reading.elements import Element, ancestors, text_of, words
from webcrawl.reading.page import Page

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_SECTIONS = frozenset(["div", "section", "table", "ul", "ol", "dl", "p", "span"])
_PART_OF_AN_ENTRY = re.compile(r"\b(?:card|entry|item|post|result|hit) header")
_ABOUT_CONTENTS = re.compile(r"\b(?:no|has|with|without|empty) \w+")  # `no-footer` is no footer
_STATE = re.compile(r"\d|odd|even|first|last|active|selected|alt|light|dark|clear|featured")


class Zone(Enum):
    UNKNOWN = auto()
    MAIN = auto()
    RESULTS = auto()
    FURNITURE = auto()


@dataclass(frozen=True)
class WordedLink:
    element: Element
    url: str
    text: str
    kind: str  # What its URL has in common with others of its sort.

    @property
    def is_byline(self) -> bool:
        """Whether it leads to an author, a tag or the like, as the second link of a record does."""
        return bool(says.BYLINE.search(words(urlsplit(self.url).path.rstrip("/").rpartition("/")[0])))


class PageLayout:
    def __init__(self, page: Page) -> None:
        self.page = page
        self.names = {node: words(node.get("id"), node.get("class"), node.get("role")) for node in page.elements}
        self.zones: dict[Element | None, Zone] = {None: Zone.UNKNOWN}
        self.adverts: set[Element] = set()
        self.frames = frames = self._frames()
        for node in page.elements:
            parent = node.getparent()
            self.zones[node] = self._zone(node, self.zones[parent], node in frames)
            is_named_advert = node not in frames and says.ADVERT.search(self.names[node])
            if parent in self.adverts or is_named_advert or "sponsored" in node.get("rel", ""):
                self.adverts.add(node)

    def link_groups(self) -> list[list[WordedLink]]:
        """The page's links, grouped by their place in the template."""
        places: dict[tuple[int, str, bool], int] = {}
        place_of = {self.page.tree: -1}
        groups: defaultdict[tuple[int, int], list[WordedLink]] = defaultdict(list)
        for parent in self.page.elements:
            if not len(parent):
                continue
            for child, step in _steps(parent):
                place_of[child] = places.setdefault((place_of.get(parent, -1), step, child in self.frames), len(places))
        turns: defaultdict[Element | None, dict[tuple[str, str], int]] = defaultdict(dict)
        for node in self.page.elements:
            if node.tag in ("br", "hr"):
                turns.pop(node.getparent(), None)
            elif node.tag == "a" and node not in self.page.hidden and (link := read_link(self.page, node)):
                # Unlike links side by side (title, "cached", "PDF") play different parts.
                seen = turns[node.getparent()]
                turn = seen.setdefault((link.kind, lasting_class(node)), len(seen))
                groups[place_of[node], turn].append(link)
        return list(groups.values())

    def _frames(self) -> set[Element]:
        """The elements around the content, whose names (`has-sidebar`) tell nothing of what they themselves are."""
        frames: set[Element] = set()
        for node in reversed(self.page.elements):
            is_content = node.tag in ("main", "body") or node.get("role") == "main"
            if is_content or node in frames or (node.tag == "h1" and not _is_linked(node)):
                frames.update(outer for outer in (node, node.getparent()) if outer is not None)
        return frames

    def _zone(self, node: Element, around: Zone, is_frame: bool) -> Zone:
        names = self.names[node]
        if node.tag in ("html", "body"):
            return around
        if node.tag == "main" or node.get("role") == "main":
            return Zone.MAIN
        if node.tag in ("nav", "aside", "header", "footer"):
            return Zone.FURNITURE
        is_entry = node.tag in ("article", "li", "tr")  # Their classes may hold any word: `tag-popular`.
        is_entry = is_entry or bool(_PART_OF_AN_ENTRY.search(names))
        if names and not is_frame and not is_entry and says.FURNITURE.search(_ABOUT_CONTENTS.sub("", names)):
            return Zone.FURNITURE
        if names and around is not Zone.FURNITURE and says.RESULT.search(names):
            return Zone.RESULTS
        return around


def read_link(page: Page, element: Element) -> WordedLink | None:
    written = element.get("href", "")
    url = page.web_url(written) if written.startswith(("#/", "#!")) else page.destination(element)  # a script's route
    if url is None:
        return None
    heading = next(element.iter(*HEADINGS), None)
    text = text_of(element if heading is None else heading)
    image = None if text else element.find(".//img[@alt]")
    text = text or (element.get("title", "") if image is None else image.get("alt", "")).strip()
    return WordedLink(element, url, text, _url_kind(url)) if text else None


def _is_linked(heading: Element) -> bool:
    return heading.find(".//a") is not None or any(node.tag in ("a", "article", "li") for node in ancestors(heading, 3))


def _url_kind(url: str) -> str:
    parts = urlsplit(url)
    folder, _, name = parts.path.rstrip("/").rpartition("/")
    extension = name.rpartition(".")[2] if "." in name else ""
    parameters = sorted({name for name, _ in parse_qsl(parts.query.replace(";", "&"))})
    return re.sub(r"\d+", "0", f"{parts.netloc}{folder}/.{extension}?{parameters}")


def _steps(parent: Element) -> Iterator[tuple[Element, str]]:
    """A name for each child that is the same for children that repeat, and differs for the others."""
    tags = Counter(child.tag for child in parent)
    classes = Counter((child.tag, name) for child in parent for name in set(child.get("class", "").split()))
    for position, child in enumerate(parent):
        if child.tag in ("td", "th") and not _is_grid_cell(child):
            yield child, f"{child.tag} {position}"
        elif child.tag in _SECTIONS:
            lasting = [name for name in child.get("class", "").split() if not _STATE.search(name)]
            name = max(lasting, key=lambda name: classes[child.tag, name], default="")
            identity = child.get("id", "")
            is_landmark = not name and tags[child.tag] < 5 and not _STATE.search(identity)
            yield child, f"{child.tag}.{name}#{identity if is_landmark else ''}"
        else:
            yield child, child.tag


def _is_grid_cell(cell: Element) -> bool:
    """A cell that holds a whole card, rather than one column of a row."""
    return any(child.tag in HEADINGS for child in cell)


def lasting_class(element: Element) -> str:
    return next((name for name in element.get("class", "").split() if not _STATE.search(name)), "")
