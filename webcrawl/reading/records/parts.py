"""Split a repeated block into parts (title, price, date), each with a key that is the same across records."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from webcrawl.reading import vocabulary as says
from webcrawl.reading.elements import Element, leading_text, squeeze, text_after
from webcrawl.reading.page import Page
from webcrawl.reading.records.continuation_rows import Block
from webcrawl.reading.records.labels import Labelled, labelled_in
from webcrawl.reading.records.layout import HEADINGS, stable_classes
from webcrawl.reading.records.text import stated_text
from webcrawl.reading.references.markup import LAZY_ATTRIBUTES
from webcrawl.reading.visible_text import INLINE, is_unseen, shown_text

MOST_ALIKE_COLUMNS = 12  # more parts than this with one key are a list

_DEEPEST = 30
_PROSE = 40  # an element with this many characters of direct text is one part, whatever markup it contains
_STYLING = re.compile(
    r"(?:[mp][trblxyse]?|[wh]|d|col|text|font|bg|flex|grid|gap|items|justify|align|border|rounded|shadow|float|pull|"
    r"btn|fw|fs|css|sc|js|ng|leading|tracking|space)-.*|row|col|flex|grid|block|small|muted|bold|left|right|center|"
    r"clearfix|truncate|border|rounded|shadow|btn|reference|internal|external|pre|docutils|literal|notranslate"
)
_TAG_NAMES = {"time": "date", "img": "image", "address": "address", "dt": "title", "dd": "description"}
_NAMES_A_FILE = re.compile(r"[./?]")  # and is no switch, such as data-lazy="true"
_CONTROLS = ("button", "label")
_SEPARATORS = " -–—|·•,:;/()[]"


class RecordPart(NamedTuple):
    key: str
    name: str  # a column name, taken from the markup
    text: str
    element: Element
    is_loose: bool = False  # bare text between other parts, which may be a joining word such as "by"
    is_caption: bool = False  # a button's or icon's caption, which is dropped if every record has the same


def meaningful_class(element: Element) -> str:
    return next((name for name in stable_classes(element) if not is_styling(name)), "")


def is_styling(name: str) -> bool:
    """Whether a class says how an element looks, and not what it is."""
    return bool(_STYLING.fullmatch(name))


def image_url(page: Page, image: Element) -> str | None:
    lazy = filter(_NAMES_A_FILE.search, (image.get(name, "") for name in LAZY_ATTRIBUTES))
    source = next((each for each in (*lazy, image.get("src", "")) if each and not each.startswith("data:")), "")
    return page.resolve(source) if source else None


def parts_of_all(page: Page, blocks: Sequence[Block], known_keys: Container[str] = ()) -> list[list[RecordPart]]:
    """Return each block's parts in document order. Several may have one key, as a list of tags does.

    A bold term is a label only if it recurs, here or among `known_keys`. Otherwise it is a value, such as a number.
    """
    found = [list(_pairs_in(block)) for block in blocks]
    counts = Counter(label for pairs in found for label in {pair.label for pair in pairs})
    are_rare_ones_few = 2 * sum(count == 1 for count in counts.values()) < len(blocks) + 10

    def is_label(pair: Labelled) -> bool:
        if counts[pair.label] > max(1, len(blocks) // 4) or f"label {pair.label} 1" in known_keys:
            return True
        is_declared = pair.elements[0].tag in ("th", "dt", "label") and are_rare_ones_few
        is_word = not any(map(str.isdigit, pair.label))
        return is_word and (is_declared or counts[pair.label] > 1 or len(blocks) == 1)

    return [_parts_of(page, block, list(filter(is_label, pairs))) for block, pairs in zip(blocks, found, strict=True)]


def _pairs_in(block: Block) -> Iterator[Labelled]:
    pairs = (pair for element in block if element.tag != "dt" for pair in labelled_in(element))
    return (pair for pair in pairs if pair.is_marked_up and not _is_headline(pair.elements[0]))


def _parts_of(page: Page, block: Block, pairs: list[Labelled]) -> list[RecordPart]:
    parser = _PartParser(page, pairs)
    parts: list[RecordPart] = []
    for element in block:
        key = "" if element is block[0] else f"+{element.tag}"
        parts += parser.read(element, key, _TAG_NAMES.get(element.tag, "") or (key and meaningful_class(element)))
        if (len(block) > 1 or element.tag == "a") and (after := squeeze(text_after(element)).strip(_SEPARATORS)):
            parts.append(RecordPart(f"{key}+text", "text", after, element, is_loose=True))
    return parts


class _PartParser:
    def __init__(self, page: Page, pairs: list[Labelled]) -> None:
        self._page = page
        self._pairs = {pair.elements[0]: pair for pair in pairs}
        self._in_pairs = {element for pair in pairs for element in pair.elements}

    def read(self, element: Element, key: str, name: str, depth: int = 0) -> Iterator[RecordPart]:
        if _is_prose(element):
            yield RecordPart(key, name or "text", shown_text(element), element)
        elif pair := self._pairs.get(element):
            yield RecordPart(f"label {pair.label}", pair.label, pair.value, pair.elements[-1])
        elif element in self._in_pairs or (depth and _holds_no_data(element)):
            return
        elif element.tag == "img":
            yield from self._image(element)
        elif depth and element.tag in _CONTROLS and len(element) < 3:
            if text := shown_text(element):
                yield RecordPart(key, name or element.tag, text, element, is_caption=True)
        elif depth and _is_icon(element) and (stated := stated_text(element)):
            yield RecordPart(key, name or "icon", stated, element, is_caption=True)
        elif depth > _DEEPEST or self._is_one_text(element):
            if element.node.text.strip() and (text := shown_text(element)):
                is_title = element.tag in HEADINGS or (element.tag == "a" and not name)
                yield RecordPart(key, "title" if is_title else name or "text", text, element)
            for image in element.iter("img"):
                yield from self._image(image)
        else:
            if loose := self._own_text(element):
                yield RecordPart(key, name or "text", loose, element, is_loose=True)
            for child in element:
                yield from self.read(child, *_named(child, key, name), depth + 1)

    def _image(self, image: Element) -> Iterator[RecordPart]:
        if url := image_url(self._page, image):
            yield RecordPart("img", "image", url, image)

    def _own_text(self, element: Element) -> str:
        pieces = [leading_text(element), *(text_after(child) for child in element if child not in self._in_pairs)]
        return " ".join(filter(None, (squeeze(piece).strip(_SEPARATORS) for piece in pieces)))

    def _is_one_text(self, element: Element) -> bool:
        if not len(element) or (element.tag in (*HEADINGS, "dt") and element.find(".//*[@class]") is None):
            return True
        inside = list(element.iter())[1:]
        if any(node.tag not in (*INLINE, "br", "img") or node in self._in_pairs for node in inside):
            return False
        own = len(self._own_text(element))
        is_entry = element.tag in ("li", "article", "div") and element.find("a") is not None
        if is_entry and not leading_text(element).strip():  # a link followed by its description makes two parts
            return False
        is_marked = any(meaningful_class(node) or node.tag in _TAG_NAMES for node in inside)
        is_wrapper = len(element) == 1 and not is_marked and element.tag != "li" and len(element[0]) < 2
        return own >= _PROSE or 2 * own > len(squeeze(element.node.text)) or (own > 0 and not is_marked) or is_wrapper


def _is_headline(label: Element) -> bool:
    """Whether a <dt> is a record's title and not a label. Some forums write each row as a definition list."""
    return label.tag == "dt" and (label.find(".//a[@href]") is not None or len(squeeze(label.node.text)) > _PROSE)


def _holds_no_data(element: Element) -> bool:
    if element.tag == "a" and not len(element):
        caption = element.node.text.lower().strip(" \n\t.…»›→>")
        return caption == "¶" or bool(says.OPENS_RECORD.fullmatch(caption))
    return is_unseen(element) or element.tag == "input"


def _is_icon(element: Element) -> bool:
    """Whether the element has a title or ARIA label but no text, like the stars of a rating."""
    is_named = element.get("title") or element.get("aria-label")
    return bool(is_named) and element.tag != "a" and not element.node.text.strip() and element.find(".//img") is None


def _is_prose(element: Element) -> bool:
    """Whether the element is a run of paragraphs, which is kept as one value and not split into columns."""
    if element.tag not in ("dd", "div", "section", "blockquote") or next(element.iter(*HEADINGS), None) is not None:
        return False
    paragraphs = [child for child in element if child.tag == "p" and not child.get("class")]
    if element.tag == "dd":
        return bool(paragraphs)
    is_entry = len(element) and element[0].tag != "p"
    long_ones = sum(len(squeeze(each.node.text)) > 2 * _PROSE for each in paragraphs)
    return not is_entry and (long_ones > 1 or (long_ones == 1 == len(element) and bool(meaningful_class(element))))


def _named(element: Element, key: str, name: str) -> tuple[str, str]:
    """Return an element's key and name, given its parent's. A key made from a class ignores the ancestors."""
    if element.tag in HEADINGS:
        return element.tag, "title"
    if own := element.get("itemprop", "").strip() or meaningful_class(element):
        is_only_link = element.tag == "a" and name and (name == "title" or own in ("url", "link"))
        return f".{own}", name if is_only_link else own.rpartition("__")[2]
    return f"{key}>{element.tag}", _TAG_NAMES.get(element.tag) or name
