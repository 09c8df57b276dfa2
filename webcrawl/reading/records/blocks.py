"""Find a page's main table or main group of repeated blocks."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, takewhile

from webcrawl.reading import vocabulary as says
from webcrawl.reading.elements import Element, squeeze, text_after
from webcrawl.reading.records.continuation_rows import Block, kind_of_sibling, with_continuations
from webcrawl.reading.records.data_tables import data_tables
from webcrawl.reading.records.layout import HEADINGS, PageLayout, commonest_classes
from webcrawl.reading.records.links import is_in_a_sentence, main_link
from webcrawl.reading.records.lookalikes import are_groups_of, are_short_links, distinct_share, is_menu
from webcrawl.reading.records.parts import MOST_ALIKE_COLUMNS, parts_of_all
from webcrawl.reading.records.sections import is_heading
from webcrawl.reading.records.table_groups import lists_of
from webcrawl.reading.records.tables import Table

_NEVER_RECORDS = frozenset(["br", "hr", "option", "th", "thead", "tbody", "dd", "img", "input", "path", "pre"])
_FRAMING = ("div", "section", "header", "form", "table", "tbody", "td", "span")
_VAGUE_NAME = re.compile(r"\b(?:widget|tabs)\b")  # a theme may put its main content in these
_TAKES_SIBLINGS = ("dt", "tr", "table", *HEADINGS)
# these are grouped regardless of class, as only some may have one such as `new`
_ALIKE_WHATEVER_CLASS = ("li", "article", "dt", "div")
_LONGEST_CONTINUATION = 8  # continuation siblings per record while scoring; the chosen records get all of theirs
_LONGEST_COUNTED = 500  # characters of one record
_GROUPS_WEIGHED = 15
_SAMPLE = 24
_INNER_LIST = 0.1  # the share of the best score with which a list inside its blocks may replace them
_RIVAL = 0.2  # a second list is reported if it has this share of the best score


@dataclass(frozen=True)
class Found:
    """A group of records: either tables with the same headings, or repeated blocks."""

    tables: Sequence[Table] = ()
    blocks: Sequence[Block] = ()

    @property
    def elements(self) -> list[Element]:
        return [table.element for table in self.tables] or [block[0] for block in self.blocks]

    @property
    def records(self) -> list[Block]:
        """The elements of each record. A row of a CSS grid has no element of its own, so its cells are given."""
        rows = (row for table in self.tables for row in table.rows)
        return [row.distinct_cells if row.element in row.cells else (row.element,) for row in rows] or [*self.blocks]


def blocks_at(heads: Sequence[Element], most: int | None = None) -> list[Block]:
    """Return each head with the siblings that continue it.

    A sibling between cards, such as an advert, is kept only if one of its kind follows nearly every card.
    """
    blocks = _without_next_headings(with_continuations(heads, most))
    seen = Counter(kind for block in blocks for kind in set(map(kind_of_sibling, block[1:])))
    usual = {kind for kind, count in seen.items() if count > max(1, 0.7 * len(blocks))}
    return [
        block if block[0].tag in _TAKES_SIBLINGS else (block[0], *(n for n in block[1:] if kind_of_sibling(n) in usual))
        for block in blocks
    ]


def _without_next_headings(blocks: list[Block]) -> list[Block]:
    """Cut each block at a heading like that above the first, which belongs to the records below it."""
    above = blocks[0][0].getprevious() if blocks else None
    if above is None or not is_heading(above) or any(_look(node) == _look(above) for node in blocks[-1][1:]):
        return blocks

    def is_own(node: Element) -> bool:
        return _look(node) != _look(above) or not is_heading(node)

    return [(head, *takewhile(is_own, rest)) for head, *rest in blocks]


def _look(element: Element) -> tuple[tuple[str, str], ...]:
    return tuple(map(kind_of_sibling, islice(element.iter(), 3)))


class RecordFinder:
    """Scores the candidate lists of a page. It prefers many records to long ones, and structured ones to plain text."""

    def __init__(self, layout: PageLayout, within: Element | None = None) -> None:
        self._layout, self._page = layout, layout.page
        self._root = self._page.tree if within is None else within
        self._whole = len(self._root.node.text)

    def best(self) -> Found | None:
        found = self._ranked[0][1] if self._ranked else None
        return Found(blocks=blocks_at(found.elements)) if found and len(found.blocks) > 1 else found

    def rival(self) -> Found | None:
        """Return a separate list on the page whose score is close to the best, if there is one."""
        if not self._ranked:
            return None
        (top, best), *others = self._ranked
        covered = {node for record in best.records for part in record for node in part.iter()}
        covered.update(outer for record in best.records for outer in record[0].iterancestors())
        close = (found for score, found in others if score >= _RIVAL * top and len(found.records) > 2)
        return next((found for found in close if covered.isdisjoint(record[0] for record in found.records)), None)

    @cached_property
    def _ranked(self) -> list[tuple[float, Found]]:
        groups = sorted(self._groups(), key=self._bulk, reverse=True)[:_GROUPS_WEIGHED]
        scored = [*self._scored_tables(), *((self._score(blocks), Found(blocks=blocks)) for blocks in groups)]
        weighed = [(score * self._weight(found), found) for score, found in scored if score]
        ranked = sorted(weighed, key=lambda each: -each[0])
        close = (found for score, found in ranked[1:] if score >= _INNER_LIST * ranked[0][0])
        inner = next((found for found in close if are_groups_of(ranked[0][1].blocks, found.records)), None)
        return [(ranked[0][0], inner), *(each for each in ranked[1:] if each[1] is not inner)] if inner else ranked

    @cached_property
    def _table_lists(self) -> list[list[Table]]:
        """The tables in the content. One that starts hidden counts, as a tab or a script shows it."""
        tables = data_tables(self._page, with_hidden=True)
        return lists_of(table for table in tables if table.element in self._content_with_hidden)

    def _scored_tables(self) -> Iterator[tuple[float, Found]]:
        for tables in self._table_lists:
            sizes = (
                sum(map(len, row.texts)) + len(row.note) + 5 * len(row.texts) for table in tables for row in table.rows
            )
            weight = _richness(len(tables[0].headings)) * (2 if any(table.has_headings for table in tables) else 1)
            weight *= 0.5 if all(table.element in self._page.hidden for table in tables) else 1
            yield sum(map(_worth, sizes)) * weight, Found(tables=tables)

    def _groups(self) -> Iterator[list[Block]]:
        in_tables = {node for tables in self._table_lists for table in tables for node in table.element.iter()}
        candidates = (node for node in self._content if node.tag not in _NEVER_RECORDS and node not in in_tables)
        for group in (each for place in self._places(candidates) for each in _by_class(place)):
            if len({node.getparent() for node in group}) < len(group):
                yield blocks_at(group, _LONGEST_CONTINUATION)
            elif len(group) == 1 and group[0].tag in ("li", "article") and self._may_be_lone_record(group[0]):
                yield [(group[0],)]

    def _may_be_lone_record(self, element: Element) -> bool:
        is_the_page = any(title.find(".//a") is None for title in element.iter("h1"))
        is_a_wrapper = element.tag == "li" and len(element) == 1 and element[0].tag in ("ul", "ol")
        return not is_the_page and not is_a_wrapper and bool(main_link(self._page, (element,)))

    def _places(self, elements: Iterable[Element]) -> Iterable[list[Element]]:
        members: defaultdict[int, list[Element]] = defaultdict(list)
        for element in elements:
            members[self._layout.places_across_columns[element]].append(element)
        return members.values()

    @cached_property
    def _content(self) -> dict[Element, None]:
        return {node: None for node in self._content_with_hidden if node is self._root or node not in self._page.hidden}

    @cached_property
    def _content_with_hidden(self) -> dict[Element, None]:
        """The elements outside menus and sidebars, in document order."""

        def is_content(node: Element) -> bool:
            if self._is_furniture(node):
                return node.tag != "header" and node.tag in _FRAMING and not self._is_plainly_named(node)
            return node.tag not in ("head", "select", "template", "dialog")

        content = {self._root: None}
        for node in islice(self._root.iter(), 1, None):
            if node.getparent() in content and is_content(node):
                content[node] = None
        return content

    def _is_furniture(self, node: Element) -> bool:
        """Whether it is a menu, sidebar or the like. A wrapper of the <h1> or of most of the text never is."""
        if not self._layout.is_furniture(node):
            return False
        is_frame = next(node.iter("h1"), None) is not None or len(node.node.text) >= 0.8 * self._whole
        return not (is_frame and node.tag in _FRAMING)

    def _is_plainly_named(self, furniture: Element) -> bool:
        return bool(says.FURNITURE.search(_VAGUE_NAME.sub("", self._layout.names[furniture])))

    def _weight(self, found: Found) -> float:
        """Return a factor that lowers the score of a list inside a sidebar, or of sections within posts."""
        first = found.elements[0]
        around = takewhile(lambda node: node is not self._root, (first, *first.iterancestors()))
        return 0.25 if any(map(self._is_furniture, around)) or _are_sections_of_posts(found.elements) else 1

    def _bulk(self, blocks: list[Block]) -> float:
        return sum(_worth(_length(block)) for block in blocks)

    def _score(self, blocks: list[Block]) -> float:
        sample = blocks[:: math.ceil(len(blocks) / _SAMPLE)]
        parts = parts_of_all(self._page, list(filter(_is_small, sample)))
        shapes = [Counter(part.key for part in each if not part.is_caption) for each in parts]
        seen = Counter(key for shape in shapes for key in shape)
        usual = {key for key, count in seen.items() if 2 * count > len(sample)}
        if not usual:
            return 0
        likeness = sum(len(usual & shape.keys()) / len(usual | shape.keys()) for shape in shapes) / len(sample)
        counts = (min(shape[key] for shape in shapes) for key in usual)
        width = sum(count if 0 < count <= MOST_ALIKE_COLUMNS else 1 for count in counts)
        links = {link[0] for block in sample if (link := main_link(self._page, block))}
        head = blocks[0][0]
        are_linked = 2 * len(links) > len(sample) if head.tag == "p" else bool(links)
        is_prose = (width == 1 and not are_linked and head.tag != "li") or _is_in_prose(head)
        if is_prose or (len(blocks) == 1 and width == 1) or (width == 1 and is_menu(self._page, blocks)):
            return 0
        likeness *= 0.5 if width == 1 and are_short_links(blocks) else 1
        likeness *= distinct_share(self._page, blocks)
        return self._bulk(blocks) * likeness * _richness(width) * (1 + len(links) / len(sample) / 2)


def _worth(characters: int) -> float:
    return math.sqrt(min(characters, _LONGEST_COUNTED))


def _richness(columns: int) -> float:
    return (0.5, 1.3, 2.0, 2.4)[min(columns, 4) - 1]


def _length(block: Block) -> int:
    """Return the length of a block's text. A linked picture without text counts as a short word."""
    characters = sum(len(squeeze(element.node.text[: 20 * _LONGEST_COUNTED])) for element in block)
    return characters or (4 if block[0].node.select_one("a[href] img") is not None else 0)


def _is_small(block: Block) -> bool:
    return all(next(islice(element.iter(), 1000, None), None) is None for element in block)


def _is_in_prose(element: Element) -> bool:
    parent = element.getparent()
    is_link = element.tag == "a" and parent is not None and (parent.tag != "p" or not text_after(element).strip())
    is_text = not len(element) or (element.tag == "a" and is_in_a_sentence(element))
    return element.tag in ("a", "span", "code", "em", "b", "i", "strong") and not is_link and is_text


def _are_sections_of_posts(heads: list[Element]) -> bool:
    if heads[0].tag not in ("p", *HEADINGS):
        return False
    return len({post for head in heads for post in islice(head.iterancestors("article"), 1)}) > 1


def _by_class(group: list[Element]) -> Iterable[list[Element]]:
    """Split elements at one template position by class, to separate title rows from detail rows, for example."""
    kinds: defaultdict[str, list[Element]] = defaultdict(list)
    for element, name in commonest_classes(group).items():
        kinds[name].append(element)
    parents = len({element.getparent() for element in group})
    are_columns = parents > 2 and all(name and len(members) == parents for name, members in kinds.items())
    if group[0].tag in _ALIKE_WHATEVER_CLASS and not are_columns:
        return [group]
    return kinds.values()
