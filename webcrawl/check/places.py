"""The line and column at which a page or a style sheet writes each of its URLs."""

import re
from bisect import bisect_right
from collections.abc import Container, Iterator
from functools import cache
from typing import NamedTuple

from turbohtml import Element

from webcrawl.check.anchors import fragment_of
from webcrawl.check.exemptions import Exemptions
from webcrawl.reading.page import Page
from webcrawl.reading.references.markup import GUESSED, Role
from webcrawl.reading.references.syntax import Reader

_LINE_END = re.compile(r"\r\n?|\n")


class Place(NamedTuple):
    """For a URL in an attribute, this is where the tag begins. Both numbers count from 1."""

    line: int
    column: int
    written: str
    url: str | None  # None unless a crawl could fetch it
    fragment: str = ""  # the anchor that a hyperlink asks for


def places(page: Page, exemptions: Exemptions, wanted: Container[str]) -> Iterator[Place]:
    """Those that are not exempt, of the `wanted` URLs and of those that no crawl could fetch.

    Markup must have been parsed with `locations`.
    """
    may_be_exempt = exemptions.may_apply_to(page)
    for place, element in _all_places(page, wanted):
        is_wanted = not place.url or place.url in wanted
        if is_wanted and not (may_be_exempt and exemptions.covers(page, place.written, element)):
            yield place


def _all_places(page: Page, wanted: Container[str]) -> Iterator[tuple[Place, Element | None]]:
    if page.reader:
        yield from ((place, None) for place in _in_text(page, page.text, page.reader, 1, 1))
    if not page.is_markup:
        return
    address = cache(page.address)
    for element, _, written in page.anchors:
        url = address(written.partition("#")[0])
        if (not url or url in wanted) and (start := _start(element)):  # to find a place costs more than all the rest
            yield Place(*start, written, url, fragment_of(written)), element
    for element, attribute, value, read, role in page.holders:
        if role is Role.ADDRESS or role in GUESSED or not (start := _start(element)):
            continue
        if attribute:
            yield from ((Place(*start, each.written, address(each.written)), element) for each in read(value))
        elif location := element.source_location:
            found = _in_text(page, value, read, location.start_tag.end_line, location.start_tag.end_col + 1)
            yield from ((place, element) for place in found)


def _start(element: Element) -> tuple[int, int] | None:
    """None for the parser's own copy of a misnested element."""
    location = element.source_location
    return (location.start_tag.start_line, location.start_tag.start_col + 1) if location else None


def _in_text(page: Page, text: str, read: Reader, line: int, column: int) -> Iterator[Place]:
    """`text` begins at `line` and `column`."""
    line_starts = [1 - column, *(found.end() for found in _LINE_END.finditer(text))]
    for written, start, *_ in read(text):
        row = bisect_right(line_starts, start) - 1
        yield Place(line + row, start - line_starts[row] + 1, written, page.address(written))
