"""Turn rows and blocks into named columns, which stay the same on later pages."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from webcrawl.reading.elements import Element
from webcrawl.reading.page import Page
from webcrawl.reading.records.blocks import Found
from webcrawl.reading.records.continuation_rows import Block
from webcrawl.reading.records.links import main_link
from webcrawl.reading.records.parts import MOST_ALIKE_COLUMNS, RecordPart, image_url, parts_of
from webcrawl.reading.records.tables import Table
from webcrawl.reading.records.text import distinct, stated_text

_LONGEST_CAPTION = 30
_JOINING_WORDS = re.compile(
    r"(?:[^\W\d]+ )?(?:by|in|on|at|of|to|from|and|under|von|am|par|le|de|dans|por|en)|\W+", re.I
)


@dataclass(frozen=True)
class Template:
    """The structure of a listing, learnt from one page and applied to the next. It can be stored as JSON."""

    selector: str = ""
    names: dict[str, str] = field(default_factory=dict)  # column names, by part key
    lists: list[str] = field(default_factory=list)  # keys whose parts are joined in one column
    fillers: list[str] = field(default_factory=list)  # boilerplate to drop: joining words and button captions

    @property
    def is_of_table(self) -> bool:
        return any(key.startswith("heading ") for key in self.names)


@dataclass(frozen=True)
class Entry:
    element: Element
    values: dict[str, str | None]
    # for a block: the element that each column's value came from
    sources: dict[str, Element] = field(default_factory=dict)


def entries_of(page: Page, found: Found, known: Template) -> tuple[list[Entry], Template]:
    """Return the records as entries, and the template extended with any new columns."""
    template = replace(known, names=dict(known.names), lists=list(known.lists), fillers=list(known.fillers))
    entries = _rows(page, found.tables, template) if found.tables else _blocks(page, found.blocks, template)
    columns = dict.fromkeys(template.names.values())
    return [replace(entry, values=columns | entry.values) for entry in entries], template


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
        has_notes = "note" in template.names or any(row.note for row in table.rows)
        for row in table.rows:
            values: dict[str, str | None] = {
                name: row.texts[place] or _wordless(page, row.cells[place]) for place, name in columns.items()
            }
            if has_notes:
                values[_column(template, "note", "note")] = row.note
            if has_sections:
                values[_column(template, "section", "section")] = row.section
            if link := main_link(page, row.distinct_cells):
                values[_column(template, "link", "link")] = link[0]
            entries.append(Entry(row.element, values))
    return entries


def _wordless(page: Page, cell: Element | None) -> str:
    if cell is None or not len(cell):
        return ""
    return stated_text(cell) or next(filter(None, (image_url(page, image) for image in cell.iter("img"))), "")


def _blocks(page: Page, blocks: Sequence[Block], template: Template) -> list[Entry]:
    found = [parts_of(page, block) for block in blocks]
    _learn(found, template)
    records = [_keyed(parts, template) for parts in found]
    _name_columns(records, template)
    entries = []
    for block, parts in zip(blocks, records, strict=True):
        entry = Entry(block[0], {})
        for key, part in parts:
            name = template.names[key]
            entry.values[name] = f"{entry.values[name]}, {part.text}" if name in entry.values else part.text
            entry.sources.setdefault(name, part.element)
        if link := main_link(page, block):
            entry.values[_column(template, "link", "link")], entry.sources["link"] = link
        entries += [entry] if entry.values else []
    return entries


def _keyed(parts: list[RecordPart], template: Template) -> list[tuple[str, RecordPart]]:
    """Pair each part with the key of its column, dropping fillers."""
    keyed, seen = [], Counter[str]()
    for part in parts:
        if not ((part.is_loose or part.is_caption) and part.text in template.fillers):
            seen[part.key] += 1
            keyed.append((part.key if part.key in template.lists else f"{part.key} {seen[part.key]}", part))
    return keyed


def _name_columns(records: list[list[tuple[str, RecordPart]]], template: Template) -> None:
    """Name the new columns.

    Parts with one name share a column if no record has both, like a featured record's <h2> and the others' <h3>.
    """
    holders: defaultdict[str, set[int]] = defaultdict(set)
    names: dict[str, str] = {}
    for number, parts in enumerate(records):
        for key, part in parts:
            holders[key].add(number)
            names.setdefault(key, part.name)
    filled: defaultdict[str, set[int]] = defaultdict(set)
    for key in names.keys() & template.names.keys():
        filled[template.names[key]] |= holders[key]
    usual_first = sorted(names, key=lambda key: 2 * len(holders[key]) <= len(records))
    for key in (key for key in usual_first if key not in template.names):
        name = names[key]
        if name in template.names.values() and name != "link" and filled[name].isdisjoint(holders[key]):
            template.names[key] = name
        filled[_column(template, key, name)] |= holders[key]


def _learn(records: list[list[RecordPart]], template: Template) -> None:
    counts: defaultdict[str, list[int]] = defaultdict(list)
    for parts in records:
        for key, count in Counter(part.key for part in parts).items():
            counts[key].append(count)
    for key, each in counts.items():
        is_listed = key.endswith(">li") or (key.endswith(">a") and key != ">a") or key.startswith(".")
        is_list = max(each) > MOST_ALIKE_COLUMNS or (is_listed and len(set(each)) > 1) or "tag" in key
        if is_list and key not in template.lists and f"{key} 1" not in template.names:
            template.lists.append(key)
    if not template.names:
        template.fillers.extend(_fillers([part for parts in records for part in parts], len(records)))


def _fillers(parts: list[RecordPart], records: int) -> list[str]:
    """Return the joining words and repeated button captions. Other repeated text, such as "In stock", is data."""
    joining = (part.text for part in parts if part.is_loose and _JOINING_WORDS.fullmatch(part.text))
    captions: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for part in (part for part in parts if part.is_caption):
        captions[part.key][part.text] += 1
    same = (
        text
        for texts in captions.values()
        for text, count in texts.items()
        if count >= records or len(texts) == 1 < count
    )
    return sorted({*joining, *(text for text in same if len(text) <= _LONGEST_CAPTION)})
