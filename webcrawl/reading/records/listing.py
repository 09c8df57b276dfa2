"""A page's records as rows, in columns that the pages after it keep to."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from webcrawl.reading import selectors
from webcrawl.reading.elements import Element
from webcrawl.reading.page import Page
from webcrawl.reading.records.blocks import Found, RecordFinder, blocks_at
from webcrawl.reading.records.layout import PageLayout
from webcrawl.reading.records.links import main_link
from webcrawl.reading.records.naming import selector_for
from webcrawl.reading.records.parts import RecordPart, parts_of
from webcrawl.reading.records.sequels import Block
from webcrawl.reading.records.tables import Table, read_table
from webcrawl.reading.records.text import distinct

_LISTS = ("ul", "ol", "dl", "tbody")
_MOST_ALIKE_COLUMNS = 12  # more parts than this with one key are a list
_LONGEST_FILLER = 16


@dataclass(frozen=True)
class Template:
    """What one page has shown of how a listing is built. JSON can hold it."""

    selector: str = ""
    names: dict[str, str] = field(default_factory=dict)  # of the columns, by the key of their part
    lists: list[str] = field(default_factory=list)  # keys whose parts are joined in one column
    fillers: list[str] = field(default_factory=list)  # words that every record has between its parts


@dataclass(frozen=True)
class Entry:
    element: Element
    values: dict[str, str | None]
    sources: dict[str, Element] = field(default_factory=dict)  # where the values of a block's columns stand


@dataclass(frozen=True)
class Listing:
    template: Template
    entries: list[Entry]


def read_listing(page: Page, css: str | None = None, known: Template | None = None) -> Listing | None:
    """The records that `css` names or holds, or else the page's main ones. `known` is from the page before."""
    if known and (elements := selectors.select(page, known.selector)):
        return listing_of(page, _as_records(elements), known)
    found = _named(page, selectors.select(page, css)) if css else RecordFinder(PageLayout(page)).best()
    if not found:
        return None
    listing = listing_of(page, found, Template())
    if known and not css and not _is_alike(listing.template, known):
        return None  # past the last page, something else is all that repeats
    is_as_named = css and found.elements == selectors.select(page, css)
    selector = css if css and is_as_named else selector_for(page, found.elements)
    return listing_of(page, found, replace(known or listing.template, selector=selector))


def entries_at(page: Page, elements: list[Element]) -> dict[Element, Entry]:
    """These elements, read as the rows or blocks of one listing."""
    return {entry.element: entry for entry in listing_of(page, _as_records(elements), Template()).entries}


def _is_alike(template: Template, known: Template) -> bool:
    return 2 * len(template.names.keys() & known.names.keys()) > len(template.names.keys() | known.names.keys())


def _named(page: Page, elements: list[Element]) -> Found | None:
    if all(element.tag in _LISTS for element in elements):
        elements = [child for element in elements for child in element if child.tag in ("li", "dt", "tr", "div")]
    elif len(elements) == 1 and elements[0].tag not in ("table", "tr", "li"):
        inner = RecordFinder(PageLayout(page), elements[0]).best()
        held = inner.blocks or [tuple(inner.elements)] if inner else []
        if 3 * sum(len(node.node.text.split()) for each in held for node in each) > 2 * len(
            elements[0].node.text.split()
        ):
            return inner
    return _as_records(elements) if elements else None


def _as_records(elements: list[Element]) -> Found:
    if all(element.tag == "table" for element in elements):
        return Found(tables=list(map(read_table, elements)))
    if all(element.tag == "tr" for element in elements):
        chosen, owners = set(elements), dict.fromkeys(next(row.iterancestors("table"), row) for row in elements)
        tables = list(map(read_table, owners))
        if all(table.has_headings or chosen.issuperset(row.element for row in table.rows) for table in tables):
            return Found(tables=[replace(t, rows=[row for row in t.rows if row.element in chosen]) for t in tables])
    return Found(blocks=blocks_at(elements))


def listing_of(page: Page, found: Found, known: Template) -> Listing:
    template = replace(known, names=dict(known.names), lists=list(known.lists), fillers=list(known.fillers))
    entries = _rows(page, found.tables, template) if found.tables else _blocks(page, found.blocks, template)
    columns = dict.fromkeys(template.names.values())
    return Listing(template, [replace(entry, values=columns | entry.values) for entry in entries])


def _column(template: Template, key: str, name: str) -> str:
    if key not in template.names:
        reserved = ["url"] if key == "link" else ["url", "link"]
        template.names[key] = distinct([*dict.fromkeys([*reserved, *template.names.values()]), name])[-1]
    return template.names[key]


def _rows(page: Page, tables: Sequence[Table], template: Template) -> list[Entry]:
    entries = []
    has_sections = "section" in template.names or any(len({row.section for row in t.rows}) > 1 for t in tables)
    for table in tables:
        # A column with neither heading nor text holds a tick box or an icon.
        is_used = [
            heading != f"column {place + 1}" or any(row.texts[place] for row in table.rows)
            for place, heading in enumerate(table.headings)
        ]
        columns = {n: _column(template, f"heading {name}", name) for n, name in enumerate(table.headings) if is_used[n]}
        for row in table.rows:
            values: dict[str, str | None] = {name: row.texts[place] for place, name in columns.items()}
            if has_sections:
                values[_column(template, "section", "section")] = row.section
            if link := main_link(page, tuple(cell for cell in dict.fromkeys(row.cells) if cell is not None)):
                values[_column(template, "link", "link")] = link[0]
            entries.append(Entry(row.element, values))
    return entries


def _blocks(page: Page, blocks: Sequence[Block], template: Template) -> list[Entry]:
    records = [parts_of(page, block) for block in blocks]
    _learn(records, template)
    entries = []
    for block, parts in zip(blocks, records, strict=True):
        entry, seen = Entry(block[0], {}), Counter[str]()
        for part in (part for part in parts if not (part.is_loose and part.text in template.fillers)):
            seen[part.key] += 1
            key = part.key if part.key in template.lists else f"{part.key} {seen[part.key]}"
            name = _column(template, key, part.name)
            entry.values[name] = f"{entry.values[name]}, {part.text}" if name in entry.values else part.text
            entry.sources.setdefault(name, part.element)
        if link := main_link(page, block):
            entry.values[_column(template, "link", "link")], entry.sources["link"] = link
        entries += [entry] if entry.values else []
    return entries


def _learn(records: list[list[RecordPart]], template: Template) -> None:
    counts: defaultdict[str, list[int]] = defaultdict(list)
    for parts in records:
        for key, count in Counter(part.key for part in parts).items():
            counts[key].append(count)
    for key, each in counts.items():
        is_listed = key.endswith(">li") or (key.endswith(">a") and key != ">a") or key.startswith(".")
        is_list = max(each) > _MOST_ALIKE_COLUMNS or (is_listed and len(set(each)) > 1) or "tag" in key
        if is_list and key not in template.lists and f"{key} 1" not in template.names:
            template.lists.append(key)
    if not template.names and len(records) > 1:
        loose = Counter(text for parts in records for text in {part.text for part in parts if part.is_loose})
        short = (text for text, count in loose.items() if count == len(records) and len(text) <= _LONGEST_FILLER)
        template.fillers.extend(text for text in short if not any(map(str.isdigit, text)))
