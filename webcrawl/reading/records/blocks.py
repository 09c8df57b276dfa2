"""Finding the table or the repeated block that a page is there to show."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, takewhile

from webcrawl.reading import vocabulary as says
from webcrawl.reading.elements import Element, names_of, squeeze, text_after
from webcrawl.reading.page import Page
from webcrawl.reading.records.parts import HEADINGS, Block, lasting_classes, main_link, parts_of
from webcrawl.reading.records.tables import Table, read_table

_NEVER_RECORDS = frozenset(["br", "hr", "option", "th", "thead", "tbody", "table", "dd", "img", "input", "path", "pre"])
_TAKES_SIBLINGS = ("dt", "tr", *HEADINGS)
_LONGEST_SEQUEL = 8
_LONGEST_COUNTED = 500  # characters of one record
_GROUPS_WEIGHED = 15
_SAMPLE = 24


@dataclass(frozen=True)
class Found:
    """Tables with the same headings, or blocks."""

    tables: Sequence[Table] = ()
    blocks: Sequence[Block] = ()

    @property
    def elements(self) -> list[Element]:
        return [table.element for table in self.tables] or [block[0] for block in self.blocks]


def with_sequels(heads: Sequence[Element]) -> list[Block]:
    """Each element with the siblings that go with it: a term's definition, a heading's text, a row's second line."""
    members = set(heads)

    def sequel(head: Element) -> list[Element]:
        def belongs(sibling: Element) -> bool:
            if head.tag == "dt":
                return sibling.tag == "dd"
            return sibling not in members and not (sibling.tag in HEADINGS and sibling.tag <= head.tag)

        following = islice(head.itersiblings(), _LONGEST_SEQUEL) if head.tag in _TAKES_SIBLINGS else iter(())
        return list(takewhile(belongs, following))

    sequels = list(map(sequel, heads))
    if len(heads) > 1 and heads[-1].tag != "dt":  # nothing marks the end of the last, so it is built like the others
        usual = {(node.tag, node.get("class")) for each in sequels[:-1] for node in each}
        sequels[-1] = list(takewhile(lambda node: (node.tag, node.get("class")) in usual, sequels[-1]))
        del sequels[-1][max(map(len, sequels[:-1])) :]
    return [[head, *rest] for head, rest in zip(heads, sequels, strict=True)]


class RecordFinder:
    """Many records count for more than long ones, and like parts for more than plain text."""

    def __init__(self, page: Page, within: Element | None = None) -> None:
        self._page, self._root = page, page.tree if within is None else within
        self._shown = [node for node in self._root.iter() if node not in page.hidden]

    def best(self) -> Found | None:
        groups = sorted(self._groups(), key=self._bulk, reverse=True)[:_GROUPS_WEIGHED]
        scored = [*self._scored_tables(), *((self._score(blocks), Found(blocks=blocks)) for blocks in groups)]
        score, found = max(scored, key=lambda each: each[0], default=(0, None))
        return found if score else None

    @cached_property
    def _tables(self) -> list[Table]:
        """Those that hold data, and do not just lay the page out."""
        elements = (node for node in self._shown if node.tag == "table" and node not in self._furniture)
        tables = (read_table(node) for node in elements if node.get("role") != "presentation")
        return [table for table in tables if table.rows and (table.has_headings or _is_plain_grid(table))]

    def _scored_tables(self) -> Iterator[tuple[float, Found]]:
        alike: defaultdict[tuple[object, ...], list[Table]] = defaultdict(list)
        for table in self._tables:
            alike[*table.headings, table.has_headings or table.element.get("class")].append(table)
        for tables in alike.values():
            sizes = (sum(map(len, row.texts)) + 5 * len(row.texts) for table in tables for row in table.rows)
            weight = _richness(len(tables[0].headings)) * (2 if tables[0].has_headings else 1)
            yield sum(map(_worth, sizes)) * weight, Found(tables=tables)

    def _groups(self) -> Iterator[list[Block]]:
        """Elements that one line of the page's template printed: like siblings, and their cousins."""
        in_tables = {node for table in self._tables for node in table.element.iter()}
        places: dict[tuple[int, str], int] = {}
        place_of = {self._root: -1}
        members: defaultdict[int, list[Element]] = defaultdict(list)
        for parent in self._shown:
            for child, step in _steps(parent) if parent in place_of else ():
                if child not in self._furniture and child not in in_tables and child not in self._page.hidden:
                    place_of[child] = place = places.setdefault((place_of[parent], step), len(places))
                    if child.tag not in _NEVER_RECORDS:
                        members[place].append(child)
        for group in members.values():
            if len({node.getparent() for node in group}) < len(group):
                yield with_sequels(group)
            elif len(group) == 1 and group[0].tag in ("li", "article") and main_link(self._page, group):
                yield [group]

    @cached_property
    def _furniture(self) -> set[Element]:
        """Menus, sidebars and the like. What stands round the content may have any name: `has-sidebar`."""
        marked = (node for node in self._shown if node.tag in ("main", "h1") or node.get("role") == "main")
        frames = {outer for node in marked for outer in (node, *node.iterancestors())}
        whole, furniture = len(self._root.node.text), {self._page.tree.find("head")}
        for node in self._shown[1:]:
            if node.getparent() in furniture or node.tag in ("nav", "aside", "footer", "select"):
                furniture.add(node)
            elif node not in frames and node.tag not in ("body", "li", "tr", "article"):
                is_named = node.tag == "header" or says.FURNITURE.search(names_of(node))
                if is_named and (node.tag == "ul" or len(node.node.text) < 0.8 * whole):
                    furniture.add(node)
        return {node for node in furniture if node is not None}

    def _bulk(self, blocks: list[Block]) -> float:
        return sum(_worth(_length(block)) for block in blocks)

    def _score(self, blocks: list[Block]) -> float:
        sample = blocks[:: math.ceil(len(blocks) / _SAMPLE)]
        parts = [parts_of(self._page, block[:_LONGEST_SEQUEL]) for block in sample if _is_small(block)]
        shapes = [Counter(part.key for part in each) for each in parts]
        seen = Counter(key for shape in shapes for key in shape)
        usual = {key for key, count in seen.items() if 2 * count > len(sample)}
        if not usual:
            return 0
        likeness = sum(len(usual & shape.keys()) / len(usual | shape.keys()) for shape in shapes) / len(sample)
        width = sum(min(shape[key] for shape in shapes) or 1 for key in usual)
        links = {link[0] for block in sample if (link := main_link(self._page, block))}
        head = blocks[0][0]
        is_prose = (width == 1 and not links and head.tag != "li") or _is_in_prose(head)
        if is_prose or (len(blocks) == 1 and width == 1):
            return 0
        return self._bulk(blocks) * likeness * _richness(width) * (1 + len(links) / len(sample) / 2)


def _worth(characters: int) -> float:
    return math.sqrt(min(characters, _LONGEST_COUNTED))


def _richness(columns: int) -> float:
    return (0.5, 1.3, 2.0, 2.4)[min(columns, 4) - 1]


def _length(block: Block) -> int:
    return sum(len(squeeze(element.node.text[: 20 * _LONGEST_COUNTED])) for element in block)


def _is_small(block: Block) -> bool:
    return all(next(islice(element.iter(), 1000, None), None) is None for element in block)


def _is_in_prose(element: Element) -> bool:
    parent = element.getparent()
    is_link = element.tag == "a" and parent is not None and (parent.tag != "p" or not text_after(element).strip())
    return element.tag in ("a", "span", "code", "em", "b", "i", "strong") and not is_link and not len(element)


def _is_plain_grid(table: Table) -> bool:
    is_nesting = any(node is not table.element for node in table.element.iter("table", "form", *HEADINGS))
    is_even = 2 * sum(None not in row.cells and len(set(row.cells)) == len(row.cells) for row in table.rows)
    return not is_nesting and len(table.headings) > 1 and is_even > max(len(table.rows) + 1, 2)


def _steps(parent: Element) -> Iterator[tuple[Element, str]]:
    """Each child with its tag and the class that most of its siblings have too."""
    classes = {child: lasting_classes(child) for child in parent}
    counts = Counter((child.tag, name) for child, names in classes.items() for name in names)
    for child, names in classes.items():
        is_entry = child.tag in ("li", "article", "dt")  # only some of these may have a class, such as `new`
        name = "" if is_entry else max(names, key=lambda name: counts[child.tag, name], default="")
        yield child, f"{child.tag}.{name}"
