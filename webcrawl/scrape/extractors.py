"""Ways to take a value out of a page. Each checks itself when it is made, and raises ValueError."""

import re
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import KW_ONLY, dataclass
from functools import cached_property

import regex
from parsel import Selector
from turbohtml import Element, Node, PlainText, parse_fragment

from webcrawl.reading import selectors
from webcrawl.reading.as_written import WrittenTree
from webcrawl.reading.main_content import main_element, main_text
from webcrawl.reading.page import Page
from webcrawl.scrape.outer_html import outer_html
from webcrawl.web import media

FORMATS = ("html", "text", "markdown", "url")
PATTERN_SECONDS = 5

_HOLDERS = {"td": "tr", "th": "tr", "tr": "tbody", "tbody": "table", "thead": "table", "tfoot": "table"}
_PLAIN = PlainText(layout="strict", bullet="", table_cell_separator=" ")
_TABLE_ROWS = re.compile(r"\s*<t(?:[rdh]|body|head|foot)[\s>]", re.I)

Selected = selectors.Match | Selector  # XML has a parser of its own, which unlike turbohtml's reads on after a mistake


class Fragment:
    """A page, or one thing that was selected in it."""

    def __init__(self, page: Page, node: Selected | None = None, written: WrittenTree | None = None) -> None:
        self.page, self._node, self._written = page, node, written or WrittenTree(page)
        self.is_xml = media.is_xml(page.media_type)

    def part(self, node: Selected) -> "Fragment":
        return Fragment(self.page, node, self._written)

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

    def select(self, xpath: str) -> Sequence[Selected]:
        match self._tree:
            case WrittenTree() as written:
                return selectors.find(xpath, written)
            case Node() as node:
                return selectors.evaluate(xpath, node)
            case Selector() as xml:
                return xml.xpath(xpath)
        return []

    def laid_out(self, node: Node, form: str) -> str:
        """From the tree that a browser shows, in which only a form may have lost its content."""
        shown = self._written.original(node) if isinstance(node, Element) and node.tag != "form" else node
        return _converted(_on_its_own(shown), form, self.page)

    def formatted(self, markup: str, form: str) -> str:
        if form == "html":
            return markup
        if _TABLE_ROWS.match(markup):  # outside a table, nothing would keep their cells apart
            markup = f"<table>{markup}</table>"
        return _converted(parse_fragment(markup, "template"), form, self.page)


def _spelt(selected: Selected) -> str:
    if isinstance(selected, Selector):
        return str(selected.get())
    return str(int(selected) if isinstance(selected, bool) else selected)


def _plain_value(selected: Selected) -> str:
    """The text of what has no layout: a piece of XML, a script, an attribute or a number."""
    if isinstance(selected, Selector) and hasattr(selected.root, "tag"):
        return selected.xpath("string()").get("")
    if isinstance(selected, Element):
        return selected.text
    is_number = isinstance(selected.root if isinstance(selected, Selector) else selected, float)
    return _spelt(selected).removesuffix(".0" if is_number else "")


def _converted(node: Node, form: str, page: Page) -> str:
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


@dataclass(frozen=True)
class Extractor:
    """As a field, it gives its first match, or with `all` a list of every match."""

    _: KW_ONLY
    format: str = "text"
    all: bool = False

    def __post_init__(self) -> None:
        if self.format not in FORMATS:
            raise ValueError(f"format must be one of {', '.join(FORMATS)}")

    def values(self, fragment: Fragment) -> Iterator[str]:
        raise NotImplementedError


@dataclass(frozen=True)
class Between(Extractor):
    """The source between two literal markers, which are left out."""

    begin: str
    end: str
    _: KW_ONLY
    format: str = "html"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.begin or not self.end:
            raise ValueError("begin and end go together, and neither may be empty")

    def values(self, fragment: Fragment) -> Iterator[str]:
        # A line end in a marker matches however the page spells it.
        begin, end = (re.compile(r"\r?\n".join(map(re.escape, re.split(r"\r?\n", m)))) for m in (self.begin, self.end))
        source, position = fragment.source, 0
        while (opening := begin.search(source, position)) and (closing := end.search(source, opening.end())):
            yield fragment.formatted(source[opening.end() : closing.start()], self.format)
            position = closing.end()


@dataclass(frozen=True)
class Regex(Extractor):
    """Matches in the source: group 1 if the pattern has one, else the whole match. Raises TimeoutError on a runaway."""

    pattern: str
    _: KW_ONLY
    format: str = "html"

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            regex.compile(self.pattern)
        except (regex.error, RecursionError) as error:
            raise ValueError(f"regex {self.pattern!r} is not valid: {error}") from None
        if not self.pattern:
            raise ValueError("regex is empty")

    def values(self, fragment: Fragment) -> Iterator[str]:
        matches = regex.finditer(self.pattern, fragment.source, timeout=PATTERN_SECONDS)
        found = [match[1] if match.re.groups else match[0] for match in matches if match[0]]
        return (fragment.formatted(each, self.format) for each in found if each is not None)


@dataclass(frozen=True)
class XPath(Extractor):
    """What an XPath 1.0 expression selects. In XML, names are written without their namespace."""

    query: str

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            selectors.check_xpath(self.xpath(is_xml=False))
        except (ValueError, TypeError, re.error) as error:
            hint = " (leave out namespace prefixes)" * ("prefix" in str(error))
            raise ValueError(f"{type(self).__name__.lower()} {self.query!r} is not valid: {error}{hint}") from None

    def xpath(self, *, is_xml: bool) -> str:
        return self.query

    def nodes(self, fragment: Fragment) -> Sequence[Selected]:
        return fragment.select(self.xpath(is_xml=fragment.is_xml))

    def values(self, fragment: Fragment) -> Iterator[str]:
        for node in self.nodes(fragment):
            if self.format == "html":
                yield fragment.part(node).source
            elif isinstance(node, Node) and getattr(node, "tag", None) not in ("script", "style", "title"):
                yield fragment.laid_out(node, self.format)
            elif text := _plain_value(node).strip():
                yield (fragment.page.resolve(text) or text) if self.format == "url" else text


@dataclass(frozen=True)
class Css(XPath):
    """What a CSS selector selects. `::text` and `::attr(name)` work as in Scrapy."""

    def xpath(self, *, is_xml: bool) -> str:
        return selectors.css_to_xpath(self.query, is_xml=is_xml)


@dataclass(frozen=True)
class MainContent(Extractor):
    """The article of a page, without its menus, sidebars and footers."""

    def values(self, fragment: Fragment) -> Iterator[str]:
        page = fragment.page
        if not page.is_html:
            yield page.text
        elif self.format == "text":
            yield from filter(None, [main_text(page)])
        elif (content := main_element(page)) and content.to_text().strip():
            yield content.html if self.format == "html" else _converted(content, self.format, page)
