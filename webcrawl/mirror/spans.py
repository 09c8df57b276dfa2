"""Note, while a page is read, the places in its source that the copy may have to change."""

import re
from collections.abc import Callable, Iterator
from enum import IntEnum
from typing import Any, NamedTuple

from turbohtml import Element

from webcrawl.reading.page import Page
from webcrawl.reading.references import syntax
from webcrawl.reading.references.markup import Holder, Role, is_program, keyword
from webcrawl.reading.references.syntax import Reader
from webcrawl.web import urls

_FACT = "spans"
_READERS: dict[str, Reader] = {
    name: getattr(syntax, name) for name in ("whole", "srcset", "refresh", "css", "script", "import_map")
}
_READER_NAMES = {read: name for name, read in _READERS.items()}
_NEVER_FETCHED = ("data:", "mailto:", "javascript:", "tel:")
_RELATIVE_FILE = re.compile(r"(?:[\w.-]+/)*+[\w.-]+\.(?:html|css|js|png|jpe?g|gif|svg|webp|ico|pdf|txt)", re.A)
_MAY_HAVE_OBSTACLE = ("base", "meta", "link", "script", "img", "video", "audio", "image")


class Change(IntEnum):
    RELINK_ATTRIBUTE = 1
    RELINK_TEXT = 2
    SET_ATTRIBUTE = 3
    REMOVE_ATTRIBUTE = 4
    SWITCH_OFF_SCRIPT = 5


class Span(NamedTuple):
    """The offsets are the parser's, which counts CR LF as one character."""

    change: int
    start: int
    end: int
    value: str = ""
    read: Reader = syntax.whole


class Notes(NamedTuple):
    """All that rewriting needs from a page's tree."""

    charset: str
    base: str
    spans: list[Span]
    as_written: list[str]  # the URLs that have no span, as they looked right for the copy already


class _Verdicts(dict[str, bool]):
    """Whether each URL can stay as it is written. A page names the same ones many times."""

    def __init__(self, is_right: Callable[[str], bool]) -> None:
        self._is_right = is_right

    def __missing__(self, target: str) -> bool:
        return self.setdefault(target, target.startswith(_NEVER_FETCHED) or self._is_right(target))


def as_facts(page: Page, *, rendered: bool) -> dict[str, Any] | None:
    """A page's notes as compact JSON. Markup must have been parsed with `locations`."""
    own_site = urls.split(page.url).site

    def looks_right(target: str) -> bool:
        if target.startswith(urls.WEB_SCHEMES):
            return own_site not in target
        return page.base == page.url and (not target or bool(_RELATIVE_FILE.fullmatch(target)))

    notes = take_notes(page, looks_right, rendered=rendered)
    if any(span.read not in _READER_NAMES for span in notes.spans):
        return None  # srcdoc, which is rare enough to be parsed again
    spans = [span[:4] if span.read is syntax.whole else (*span[:4], _READER_NAMES[span.read]) for span in notes.spans]
    return {_FACT: [notes.charset, notes.base, spans, notes.as_written]}


def from_facts(facts: Any) -> Notes | None:
    if not isinstance(facts, dict) or _FACT not in facts:
        return None
    charset, base, spans, as_written = facts[_FACT]
    read = [Span(*span) if len(span) == 4 else Span._make((*span[:4], _READERS[span[4]])) for span in spans]
    return Notes(charset, base, read, as_written)


def take_notes(page: Page, is_right: Callable[[str], bool], *, rendered: bool) -> Notes:
    """`is_right` says whether a URL, less its fragment, can stay as it is written."""
    verdicts = _Verdicts(is_right)
    spans: list[Span] = []
    for element, attribute, value in page.anchors:
        if not verdicts[value.partition("#")[0]]:
            spans += _of_attribute(Change.RELINK_ATTRIBUTE, element, attribute, value)
    for holder in page.holders:
        spans += _of_holder(page, holder, verdicts)
    for element in page.document.iter_elements(_MAY_HAVE_OBSTACLE):
        for attribute in _obstacles(element):
            spans += _of_attribute(Change.REMOVE_ATTRIBUTE, element, attribute)
        if rendered and element.tag == "script" and is_program(element) and (location := element.source_location):
            spans.append(Span(Change.SWITCH_OFF_SCRIPT, location.start_tag.start_offset, 0))
    as_written = [target for target, stays in verdicts.items() if stays and not target.startswith(_NEVER_FETCHED)]
    return Notes(page.charset, page.base, spans, as_written)


def _of_holder(page: Page, holder: Holder, verdicts: _Verdicts) -> list[Span]:
    element, attribute, value, read, role = holder
    if role is Role.ADDRESS:
        is_relative = not value.startswith(urls.WEB_SCHEMES) and page.address(value)
        absolute = page.resolve(value) if is_relative else None
        return _of_attribute(Change.SET_ATTRIBUTE, element, attribute, absolute) if absolute else []
    written = [value] if read is syntax.whole else [mention.written for mention in read(value)]
    if all(verdicts[each.partition("#")[0]] for each in written):
        return []
    if attribute:
        return _of_attribute(Change.RELINK_ATTRIBUTE, element, attribute, value, read)
    if (location := element.source_location) and location.end_tag:
        return [Span(Change.RELINK_TEXT, location.start_tag.end_offset, location.end_tag.start_offset, "", read)]
    return []


def _of_attribute(
    change: Change, element: Element, attribute: str, value: str = "", read: Reader = syntax.whole
) -> list[Span]:
    """Empty for the parser's own copy of a misnested element."""
    location = element.source_location
    place = location.attrs.get(attribute) if location else None
    return [Span(change, place.start_offset, place.end_offset, value, read)] if place else []


def _obstacles(element: Element) -> Iterator[str]:
    """Attributes that make a browser refuse local files, or look for them in the wrong place."""
    if element.tag == "base":
        yield "href"
    elif element.tag == "meta" and keyword(element, "http-equiv") == "content-security-policy":
        yield "http-equiv"
    else:
        yield from (name for name in ("integrity", "crossorigin") if element.attr(name) is not None)
