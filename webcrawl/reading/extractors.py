"""Ways to take a value out of a page. Each checks itself when it is made, and raises ValueError."""

import re
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from functools import cached_property

import regex
from cssselect import SelectorError
from parsel import Selector
from parsel.csstranslator import GenericTranslator, HTMLTranslator
from turbohtml import Node, PlainText, parse_fragment

from webcrawl.reading.page import Page
from webcrawl.web import media

FORMATS = ("html", "text", "markdown", "url")
PATTERN_SECONDS = 5

_HTML, _XML = HTMLTranslator(), GenericTranslator()
_PLAIN = PlainText(layout="strict", bullet="", table_cell_separator=" ")
_TABLE_ROWS = re.compile(r"\s*<t(?:[rdh]|body|head|foot)[\s>]", re.I)
_EARLY_END = re.compile(r"</(?:body|html)\s*>", re.I)
_AROUND_CONTENT = "nav, aside, footer, body > header, form, [role=navigation], [role=banner], [role=contentinfo]"


class Fragment:
    """A page, or one element of it."""

    def __init__(self, page: Page, node: Selector | None = None) -> None:
        self.page, self._node = page, node
        self.is_xml = media.is_xml(page.media_type)

    @cached_property
    def source(self) -> str:
        return self.page.text if self._node is None else self._node.get()

    @cached_property
    def tree(self) -> Selector:
        if self._node is not None:
            return self._node
        if not self.is_xml:
            # Browsers read on after </html>, and lxml does not.
            return Selector(_EARLY_END.sub("", self.source) or "<html>", type="html")
        tree = Selector(self.source.lstrip(), type="xml")
        tree.remove_namespaces()
        return tree

    def select(self, xpath: str) -> list[Selector]:
        found = self.tree.xpath(xpath)
        if not found and "tbody" in xpath and self._node is None and self.page.is_html:
            # A selector copied from a browser names the <tbody> that the browser put in.
            found = Selector(self.page.document.html, type="html").xpath(xpath)
        return list(found)

    def formatted(self, markup: str, form: str) -> str:
        if form == "html":
            return markup
        if _TABLE_ROWS.match(markup):  # outside a table, nothing would keep their cells apart
            markup = f"<table>{markup}</table>"
        text = _written(parse_fragment(markup, "template"), form, self.page)
        return (self.page.resolve(text) or text) if form == "url" else text


def _written(node: Node, form: str, page: Page) -> str:
    if form == "markdown":
        node.rewrite_links(page.resolve)
        return node.to_markdown().strip()
    if form == "text" and node.find("pre"):
        return node.to_text(_PLAIN).strip("\n")
    return "\n".join(filter(None, (" ".join(line.split()) for line in node.to_text(_PLAIN).splitlines())))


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
            Selector("<p>", type="html").xpath(self.xpath(is_xml=False))
        except (ValueError, SelectorError) as error:
            hint = " (leave out namespace prefixes)" * ("prefix" in str(error))
            raise ValueError(f"{type(self).__name__.lower()} {self.query!r} is not valid: {error}{hint}") from None

    def xpath(self, *, is_xml: bool) -> str:
        return self.query

    def nodes(self, fragment: Fragment) -> list[Selector]:
        return fragment.select(self.xpath(is_xml=fragment.is_xml))

    def values(self, fragment: Fragment) -> Iterator[str]:
        for node in self.nodes(fragment):
            is_element = hasattr(node.root, "tag")
            if self.format == "html":
                yield node.get()
            elif is_element and not fragment.is_xml and node.root.tag not in ("script", "style", "title"):
                yield fragment.formatted(node.get(), self.format)
            elif text := (node.xpath("string()").get("") if is_element else _scalar(node)).strip():
                yield (fragment.page.resolve(text) or text) if self.format == "url" else text


def _scalar(node: Selector) -> str:
    return str(node.get()).removesuffix(".0" if isinstance(node.root, float) else "")


@dataclass(frozen=True)
class Css(XPath):
    """What a CSS selector selects. `::text` and `::attr(name)` work as in Scrapy."""

    def xpath(self, *, is_xml: bool) -> str:
        return str((_XML if is_xml else _HTML).css_to_xpath(self.query))


@dataclass(frozen=True)
class MainContent(Extractor):
    """The article of a page, without its menus, sidebars and footers."""

    def values(self, fragment: Fragment) -> Iterator[str]:
        page = fragment.page
        if not page.is_html:
            yield page.text
            return
        document = page.document
        marked = document.select("main, [role=main]")
        content = marked[0] if len(marked) == 1 else document.main_content()
        if content := content.remove("nav, aside") if content else document.remove(_AROUND_CONTENT).find("body"):
            if self.format == "text":
                yield from filter(None, [re.sub(r"\n\s*\n", "\n\n", content.to_text()).strip()])
            elif content.to_text().strip():
                yield content.html if self.format == "html" else _written(content, self.format, page)
