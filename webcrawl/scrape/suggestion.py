"""Suggest a fields file for the records on a page."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from webcrawl.messages.errors import harmless
from webcrawl.reading.page import Page
from webcrawl.reading.records.columns import Entry
from webcrawl.reading.records.css_paths import is_by_position, selector_for, selectors_of
from webcrawl.reading.records.listing import Listing, read_listing
from webcrawl.reading.records.text import distinct
from webcrawl.scrape.extraction import note_left_out
from webcrawl.scrape.extractors import Css
from webcrawl.scrape.fields_file import extractor
from webcrawl.scrape.fragments import Fragment
from webcrawl.scrape.shortfalls import Shortfalls

_RECORDS_TRIED = 100
_LONGEST_SELECTOR = 3  # steps
_LOOKS = {
    "date": re.compile(r"\d{4}-\d\d-\d\d.*|\d\d?[./]\d\d?[./]\d{4}|\d\d?\W+\w{3,}\W+\d{4}|\w{3,}\W+\d\d?\W+\d{4}"),
    "number": re.compile(r"[^\w\s]{0,2} ?\d[\d.,' ]*[^\w\s]?"),
}


def fields_file_for(page: Page, css: str | None = None, shortfalls: Shortfalls | None = None) -> str | None:
    """Return the text of a fields file, or None if the page has no records. Raises PageError."""
    whole = Fragment(page)
    if page.is_html and (listing := read_listing(page, css)) and listing.entries:
        note_left_out(listing, page, shortfalls or Shortfalls())
        return _for_listing(whole, listing)
    if page.media_type.endswith("json") and (lists := list(_lists_of_records(whole.json_documents[:1], "", 0))):
        return _for_json(*max(lists, key=lambda each: len(each[1])))
    return None


def _for_listing(whole: Fragment, listing: Listing) -> str:
    each = _each(whole.page, listing)
    sample = listing.entries[:_RECORDS_TRIED]
    parts = list(islice(Css(each).parts(whole), _RECORDS_TRIED))
    warning = "  # by position: on another page it may miss records" if is_by_position(each) else ""
    lines = [f"each = {_quoted(each)}{warning}", "", "[fields]"]
    for name in dict.fromkeys(listing.template.names.values()):
        values = [entry.values[name] for entry in sample]
        fitting = (way for way in _selectors(name, sample) if list(map(extractor(way).first, parts)) == values)
        lines.append(_line(name, next(fitting, {"column": name}), values))
    return "\n".join(lines) + "\n"


def _each(page: Page, listing: Listing) -> str:
    each, elements = listing.template.selector, [entry.element for entry in listing.entries]
    selected = page.document.select(each)
    if elements[0].tag == "tr" and all(part.tag == "table" for part in selected):
        is_nesting = any(table.select("table") for table in selected)
        rows = "{0} > tr, {0} > * > tr" if is_nesting else "{0} tr"  # the source may have no <tbody>
        return ", ".join(map(rows.format, each.split(", ")))
    if listing.outliers:
        return f"{each}, {selector_for(page, listing.outliers)}"
    return each if elements[0].node in selected else selector_for(page, elements)  # a grid's rows


def _selectors(name: str, entries: Sequence[Entry]) -> Iterator[dict[str, str]]:
    """Yield candidate selectors for a column. Table columns get none, as no selector can follow a rowspan."""
    sources = [entry.sources[name] for entry in entries if name in entry.sources]
    for css in islice(selectors_of(sources), _LONGEST_SELECTOR) if sources else ():
        yield {"css": css, "format": "url"} if name == "link" or sources[0].tag == "img" else {"css": css}


def _lists_of_records(values: Sequence[Any], path: str, depth: int) -> Iterator[tuple[str, list[Any]]]:
    for value in values:
        if isinstance(value, list) and value and all(isinstance(each, dict) for each in value):
            yield path or "@", value
        elif isinstance(value, dict) and depth < _LONGEST_SELECTOR + 2:
            for key, inner in value.items():
                yield from _lists_of_records([inner], f"{path}.{_step(key)}".lstrip("."), depth + 1)


def _for_json(path: str, records: list[Any]) -> str:
    keys = dict.fromkeys(key for record in records[:_RECORDS_TRIED] for key in record)
    names = distinct(["url", *keys])[1:]
    lines = (_line(name, {"json": _step(key)}, []) for name, key in zip(names, keys, strict=True))
    return "\n".join([f"each = {{ json = {_quoted(path)} }}", "", "[fields]", *lines, ""])


def _step(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z_]\w*", key, re.ASCII) else json.dumps(key)


def _line(name: str, way: Mapping[str, str], values: Sequence[str | None]) -> str:
    """Return one field's line. A type is suggested only in a comment, as a column of digits may hold postcodes."""
    key = name if re.fullmatch(r"[\w-]+", name, re.ASCII) else _quoted(name)
    line = f"{key} = {{ {', '.join(f'{how} = {_quoted(text)}' for how, text in way.items())} }}"
    filled = list(filter(None, values))
    kind = next((kind for kind, looks in _LOOKS.items() if filled and all(map(looks.fullmatch, filled))), None)
    return f'{line}  # try type = "{kind}"' if kind else line


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=harmless(text) != text)
