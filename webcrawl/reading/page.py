"""A fetched body, read on demand: its text, its tree and the URLs that it names."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from turbohtml import Document, Element

from webcrawl.reading.references import syntax
from webcrawl.reading.references.markup import Role, anchors, holders, keyword
from webcrawl.web import charsets, media, urls

MAX_PARSE_SIZE = 32 * 2**20
MAX_LABEL_LENGTH = 300

_READERS: dict[str, syntax.Reader] = {
    media.CSS: syntax.css,
    media.MANIFEST: syntax.manifest,
    **dict.fromkeys(media.SCRIPTS, syntax.script),
}
_SELF_CLOSED_TEXT = re.compile(rb"<(script|style|title|textarea|iframe)((?:\s[^<>]*)?)/>")
_CSS_CHARSET = re.compile(rb'@charset "([^"]+)";')


class Reference(NamedTuple):
    url: str
    role: Role
    text: str = ""


class Page:
    """`root` is the folder that stands for the site's root when `url` is a local file."""

    def __init__(
        self,
        url: str,
        body: bytes,
        media_type: str = "text/html",
        charset: str | None = None,
        *,
        root: str = "",
        locations: bool = False,
    ) -> None:
        if media_type == "application/xhtml+xml":  # to an HTML parser, the rest of the page would be their text
            body = _SELF_CLOSED_TEXT.sub(rb"<\1\2></\1>", body)
        self.url, self.body, self.media_type, self.root = url, body, media_type, root
        self._declared_charset, self._locations = charset, locations

    @property
    def is_html(self) -> bool:
        return self.media_type in media.HTML

    @property
    def is_markup(self) -> bool:
        return self.is_html or self.media_type == media.SVG

    @property
    def reader(self) -> syntax.Reader | None:
        """What finds the URLs in a body that is not markup."""
        return _READERS.get(self.media_type)

    @cached_property
    def document(self) -> Document:
        return charsets.parse_html(self.body, self._declared_charset, locations=self._locations)

    @cached_property
    def charset(self) -> str:
        if self.is_markup:
            return charsets.known_charset(self.document.encoding) or "utf-8"
        rule = _CSS_CHARSET.match(self.body)
        return charsets.sniff(self.body, self._declared_charset or (rule[1].decode("latin-1") if rule else None))

    @cached_property
    def text(self) -> str:
        return charsets.decode(self.body, self.charset)

    @cached_property
    def base(self) -> str:
        for element in self.document.iter_elements("base") if self.is_html else ():
            if (written := element.attr("href")) is not None:
                return self._resolve(written, self.url) or self.url
        return self.url

    @cached_property
    def title(self) -> str | None:
        element = self.document.find("title") if self.is_html else None
        return label(element.text) if element and not element.closest("svg") else None

    @cached_property
    def canonical(self) -> str | None:
        for element in self.document.iter_elements("link") if self.is_html else ():
            if keyword(element, "rel") == "canonical":
                return self.address(element.attr("href") or "")
        return None

    def meta(self, *names: str) -> Iterator[str]:
        """The contents of the <meta> elements with these names."""
        for element in self.document.iter_elements("meta") if self.is_html else ():
            if keyword(element, "name") in names:
                yield keyword(element, "content")

    def resolve(self, written: str) -> str | None:
        """The absolute form of a URL written in this page."""
        return self._resolve(written, self.base)

    def address(self, written: str) -> str | None:
        """What a crawl would fetch for a URL written in this page."""
        base = self.base
        target = urls.address(self._rooted(written, base) if self.root else written, base, self._query_charset)
        if target and target.startswith("file:"):
            # Only local files may name local files, and to them a query means nothing.
            return target.partition("?")[0] if self.root else None
        return target

    def _resolve(self, written: str, base: str) -> str | None:
        return urls.resolve(self._rooted(written, base), base, self._query_charset)

    def _rooted(self, written: str, base: str) -> str:
        if self.root and base.startswith("file:") and written.startswith("/"):
            return f"https:{written}" if written.startswith("//") else self.root + written[1:]
        return written

    @cached_property
    def _query_charset(self) -> str | None:
        return self.charset if self.is_markup else None

    def references(self) -> list[Reference]:
        """Each URL that the body names, once for each role, in the order written."""
        found: dict[tuple[str, Role], Reference] = {}
        for written, role, element in self._mentions():
            url = self.address(written)
            if url and (url, role) not in found:
                found[url, role] = Reference(url, role, describe(element) if element else "")
        return list(found.values())

    def _mentions(self) -> Iterator[tuple[str, Role, Element | None]]:
        if self.reader:
            yield from ((mention.written, Role.ASSET, None) for mention in self.reader(self.text))
        if not self.is_markup:
            return
        seen = {""} if self.base == self.url else set()  # a jump within the page is no link
        for element, _, value in anchors(self.document):
            if (written := value.partition("#")[0]) not in seen:
                seen.add(written)
                yield written, Role.LINK, element
        for holder in holders(self.document):
            if holder.role is Role.ADDRESS:
                continue
            named_by = holder.element if holder.attribute and holder.read is not syntax.css else None
            yield from ((mention.written, holder.role, named_by) for mention in holder.read(holder.value))


def describe(element: Element) -> str:
    """The words that a reader sees for a link or an image."""
    if element.tag == "a":
        if text := label(element.text):
            return text
        element = element.find("img") or element
    return label(element.attr("alt") or element.attr("title") or "")


def label(text: str) -> str:
    return " ".join(text[: 10 * MAX_LABEL_LENGTH].split())[:MAX_LABEL_LENGTH]
