"""Rows and cards that lead somewhere without a worded link: by a script, a data attribute or an empty overlay."""

import re
from itertools import islice

from lxml import etree

from webcrawl.reading.elements import Element, Page, text_of
from webcrawl.search.results.layout import HEADINGS

_OPENED = re.compile(r"""(?:location(?:\.href)?\s*=|(?:\bopen|location\.assign)\()\s*(['"])([^'"]+)\1\s*(?!\s*\+)""")
_CARDS = ("tr", "li", "div", "article")


def page_with_plain_links(html: str, url: str) -> Page:
    """The page, with an ordinary link written in for each of those."""
    page = Page(html, url)
    for element in list(page.root.iter("a", *_CARDS)):
        reference = element.get("href", "").strip()
        opened = _OPENED.search(f"{reference} {element.get('onclick', '')}")
        target = element.get("data-href") or (opened[2] if opened else None)
        if element.tag != "a":
            if target and element.find(".//a[@href]") is None:
                _set(etree.SubElement(element, "a"), href=target, title=caption_of_record(element))
        elif target and reference[:11] in ("", "#", "javascript:"):
            _set(element, href=target)
        elif reference and not len(element) and not (element.text or "").strip() and not element.get("title"):
            card = element.getparent()
            if card is not None and len(card) < 10 and len(card.findall(".//a")) == 1 and _heading(card) is not None:
                _set(element, title=caption_of_record(card))
    return page


def caption_of_record(record: Element) -> str:
    """Its heading, or else its first cell or line that has words and is not a link."""
    if (heading := _heading(record)) is not None:
        return text_of(heading)
    parts = (text_of(part) for part in islice(record, 10) if next(part.iter("a"), None) is None)
    return next((text for text in parts if re.search(r"[^\W\d]{2}", text)), "")


def _heading(record: Element) -> Element | None:
    return next((node for node in islice(record.iter(), 50) if node.tag in HEADINGS), None)


def _set(element: Element, **attributes: str) -> None:
    for name, value in attributes.items():
        element.set(name, re.sub("[\x00-\x1f\ufffe\uffff]", "", value))  # lxml refuses these
