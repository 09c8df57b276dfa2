"""A page or a piece of it, as extractors see it, and the forms in which it can be given."""

import re
from collections.abc import Iterator, Sequence
from copy import deepcopy
from datetime import datetime
from functools import cached_property
from typing import Any

from parsel import Selector
from turbohtml import Element, Node, PlainText, parse_fragment
from turbohtml.etree import ElementView

from webcrawl.reading import selectors
from webcrawl.reading.as_written import WrittenTree
from webcrawl.reading.page import Page
from webcrawl.reading.records.columns import Entry
from webcrawl.reading.records.listing import entries_at
from webcrawl.scrape import json_data
from webcrawl.scrape.json_data import JsonValue
from webcrawl.scrape.outer_html import outer_html
from webcrawl.scrape.typed import Conventions
from webcrawl.web import media

_HOLDERS = {"td": "tr", "th": "tr", "tr": "tbody", "tbody": "table", "thead": "table", "tfoot": "table"}
_PLAIN = PlainText(layout="strict", bullet="", table_cell_separator=" ")
_TABLE_ROWS = re.compile(r"\s*<t(?:[rdh]|body|head|foot)[\s>]", re.I)

# XML has a parser of its own, which unlike turbohtml's reads on after a mistake.
Selected = selectors.Match | Selector | JsonValue


class Fragment:
    """A page, or one thing that was selected in it."""

    def __init__(self, page: Page, written_on: datetime | None = None) -> None:
        self.page, self._written, self._written_on = page, WrittenTree(page), written_on
        self.is_xml = media.is_xml(page.media_type)
        self._node: Selected | None = None
        self._fellows = _Fellows(self._written, ())

    def parts(self, nodes: Sequence[Selected]) -> "Iterator[Fragment]":
        """Things that were selected together."""
        fellows = _Fellows(self._written, nodes)
        for node in nodes:
            part = Fragment(self.page, self._written_on)
            part._node, part._written, part._fellows = node, self._written, fellows
            yield part

    @property
    def conventions(self) -> Conventions:
        language = self.page.tree.get("lang", "") if self.page.is_html else ""
        return Conventions(language, self._written_on)

    @property
    def entry(self) -> Entry | None:
        """It as a row of its table, or as one of the blocks that it was selected with."""
        return (
            self._fellows.entries.get(ElementView(self._written.original(self._node)))
            if isinstance(self._node, Element)
            else None
        )

    @property
    def data_text(self) -> str:
        """Its text, unless it is a table's headings or a line across it."""
        if self._node is None or (isinstance(self._node, Element) and self._node.tag == "tr" and not self.entry):
            return ""
        return " ".join(plain_value(self._node).split())

    @cached_property
    def json_documents(self) -> list[Any]:
        if self._node is None:
            return json_data.documents_of(self.page)
        return (
            [self._node.data] if isinstance(self._node, JsonValue) else json_data.documents_in(plain_value(self._node))
        )

    @cached_property
    def source(self) -> str:
        if isinstance(self._node, Node):
            return outer_html(self._node, self._written)
        return self.page.text if self._node is None else _spelt(self._node)

    @cached_property
    def _tree(self) -> WrittenTree | Selected:
        if self._node is not None:
            return self._node
        if not self.is_xml:
            return self._written
        tree = Selector(self.source.lstrip(), type="xml")
        tree.remove_namespaces()
        return tree

    def select(self, xpath: str, *, for_text: bool = False) -> Sequence[Selected]:
        """`for_text` promises that nothing looks at the markup of the matches, or selects within them."""
        match self._tree:
            case WrittenTree() as written:
                return selectors.find(xpath, written, for_text=for_text)
            case Node() as node:
                return selectors.evaluate(xpath, node)
            case Selector() as xml:
                return xml.xpath(xpath)
        return []

    def laid_out(self, node: Node, form: str) -> str:
        """From the tree that a browser shows, in which only a form may have lost its content."""
        shown = self._written.original(node) if isinstance(node, Element) and node.tag != "form" else node
        return converted(_on_its_own(shown), form, self.page)

    def formatted(self, markup: str, form: str) -> str:
        if form == "html":
            return markup
        if _TABLE_ROWS.match(markup):  # outside a table, nothing would keep their cells apart
            markup = f"<table>{markup}</table>"
        return converted(parse_fragment(markup, "template"), form, self.page)


class _Fellows:
    def __init__(self, written: WrittenTree, nodes: Sequence[Selected]) -> None:
        self._written, self._nodes = written, nodes

    @cached_property
    def entries(self) -> dict[ElementView, Entry]:
        elements = [ElementView(self._written.original(node)) for node in self._nodes if isinstance(node, Element)]
        return entries_at(self._written.page, elements)


def _spelt(selected: Selected) -> str:
    if isinstance(selected, Selector):
        return str(selected.get())
    return str(int(selected) if isinstance(selected, bool) else selected)


def plain_value(selected: Selected) -> str:
    """The text of what has no layout: a piece of XML, a script, an attribute or a number."""
    if isinstance(selected, Selector) and hasattr(selected.root, "tag"):
        return selected.xpath("string()").get("")
    if isinstance(selected, Element):
        return selected.text
    is_number = isinstance(selected.root if isinstance(selected, Selector) else selected, float)
    return _spelt(selected).removesuffix(".0" if is_number else "")


def converted(node: Node, form: str, page: Page) -> str:
    """It may change `node`, which must be no part of the page's own tree."""
    if form == "markdown":
        for link in node.select("[href]"):
            link.attrs["href"] = (link.attr("href") or "").strip()
        node.rewrite_links(page.resolve)
        return node.to_markdown().strip()
    if form == "text" and node.find("pre"):
        return node.to_text(_PLAIN).strip("\n")
    text = "\n".join(filter(None, (" ".join(line.split()) for line in node.to_text(_PLAIN).splitlines())))
    return (page.resolve(text) or text) if form == "url" else text


def _on_its_own(node: Node) -> Node:
    """A copy within whatever it needs around it to be laid out: outside a table, nothing keeps cells apart."""
    node = deepcopy(node)
    while isinstance(node, Element) and node.tag in _HOLDERS:
        node = Element(_HOLDERS[node.tag], children=[node])
    return Element("div", children=[node])
