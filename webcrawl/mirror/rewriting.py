"""Make a saved body work from disk, by changing its URLs and nothing else."""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from typing import NamedTuple
from urllib.parse import quote, unquote

from turbohtml.detect import detect

from webcrawl.mirror.spans import Change, Notes, Span, take_notes
from webcrawl.reading.page import Page
from webcrawl.reading.references.syntax import Reader, whole
from webcrawl.web import charsets, media, urls

Edit = tuple[int, int, str]

_OWN_DECLARATION = re.compile(rb"<meta[^>]+charset|^<\?xml|^\xef\xbb\xbf|^\xff\xfe|^\xfe\xff", re.I)
_SIMPLE_PATH = re.compile(r"(?:\./)?((?:\.\./)*+)((?:[^?:\\%]|%(?!2f|5c))+)", re.I)
_ATTRIBUTE_VALUE = re.compile(r"""[^=]*=\s*(["']?)""")


class Saved(NamedTuple):
    """Where the mirror keeps what a URL shows."""

    path: str
    query: str = ""  # kept for pages and scripts, which may read it
    fragment: str = ""  # set by a redirect


def rewrite(
    page: Page,
    path: str,
    saved: Mapping[str, Saved],
    notes: Notes | None = None,
    *,
    rendered: bool = False,
    in_utf8_page: bool = False,
) -> bytes:
    """The bytes to keep at `path`. Markup is parsed, with `locations`, only if there are no `notes` or they fall short.

    URLs in `saved` become relative and all others absolute. The scripts of a `rendered` page are switched off:
    they have done their work, and would do it twice. A script or style sheet that is used `in_utf8_page` takes
    its charset from there.
    """
    rewriter = _Rewriter(page, path, saved)
    if page.is_markup:
        if notes:
            page.charset, page.base = notes.charset, notes.base  # which a page would parse itself to learn
        if not notes or not all(map(rewriter.is_right, notes.as_written)):
            notes = take_notes(page, rewriter.is_right, rendered=rendered)
        return _encoded_markup(page, [edit for span in notes.spans for edit in rewriter.edits(span)])
    text = rewriter.relink(page.text, page.reader) if page.reader else page.text
    if text.isascii() or page.media_type == media.MANIFEST or (in_utf8_page and page.charset == "utf-8"):
        return page.body if text == page.text and page.charset == "utf-8" else text.encode()
    # From disk no header names the charset, and a BOM outranks every guess.
    return (charsets.BOM + text).encode()


class _Rewriter:
    def __init__(self, page: Page, path: str, saved: Mapping[str, Saved]) -> None:
        self.page, self.saved = page, saved
        self.folder = posixpath.dirname(path)
        self.known: dict[str, tuple[str, bool]] = {}

    def local(self, written: str) -> str:
        """How the copy spells a URL that the original spells as `written`."""
        target, mark, fragment = written.partition("#")
        if target not in self.known:
            self.known[target] = self._local(target)
        url, keeps_fragment = self.known[target]
        return url + mark + fragment if keeps_fragment else url

    def _local(self, written: str) -> tuple[str, bool]:
        if not written.strip() and self.page.base == self.page.url:
            return written, True
        address = self.page.address(written)
        if not address:
            return written, True
        if address not in self.saved:
            return (written if written.startswith(urls.WEB_SCHEMES) else self.page.resolve(written) or written), True
        path, query, fragment = self.saved[address]
        if not fragment and _walk(self.folder, written) == path:
            return written, True
        relative = _relative(self.folder, path)
        return relative + (f"?{query}" if query else "") + (f"#{fragment}" if fragment else ""), not fragment

    def relink(self, text: str, read: Reader) -> str:
        if read is whole:
            return self.local(text)
        changed = ((mention, self.local(mention.written)) for mention in read(text))
        return _spliced(text, ((m.start, m.end, m.spell(url)) for m, url in changed if url != m.written))

    def is_right(self, target: str) -> bool:
        return self.local(target) == target

    def edits(self, span: Span) -> Iterator[Edit]:
        text, start, end = self.page.text, self._offset(span.start), self._offset(span.end)
        match span.change:
            case Change.RELINK_ATTRIBUTE:
                if (relinked := self.relink(span.value, span.read)) != span.value:
                    yield from self._set_attribute(start, end, relinked)
            case Change.RELINK_TEXT:
                if (relinked := self.relink(text[start:end], span.read)) != text[start:end]:
                    yield start, end, relinked
            case Change.SET_ATTRIBUTE:
                yield from self._set_attribute(start, end, span.value)
            case Change.REMOVE_ATTRIBUTE:
                yield start - (text[start - 1] == " " and text[end : end + 1] in " >"), end, ""
            case Change.SWITCH_OFF_SCRIPT:
                after_name = start + len("<script")
                yield after_name, after_name, ' type="text/plain"'  # of two equal attributes, the first counts

    def _set_attribute(self, start: int, end: int, value: str) -> Iterator[Edit]:
        """Give an attribute another value, in the quotes that it had."""
        if found := _ATTRIBUTE_VALUE.match(self.page.text, start, end):
            mark = found[1] or ('"' if re.search(r"""[\s"'=<>`]""", value) else "")
            escaped = value.replace("&", "&amp;").replace("<", "&lt;")
            escaped = escaped.replace("'", "&#39;") if mark == "'" else escaped.replace('"', "&quot;")
            yield found.start(1), end, mark + escaped + mark

    def _offset(self, parsed: int) -> int:
        """The parser counts CR LF as one character."""
        return parsed + bisect_left(self._dropped_returns, parsed)

    @cached_property
    def _dropped_returns(self) -> list[int]:
        pairs = re.finditer("\r\n", self.page.text) if b"\r" in self.page.body else ()
        return [found.start() - n for n, found in enumerate(pairs)]


@lru_cache(maxsize=1024)
def _relative(folder: str, path: str) -> str:
    return quote(posixpath.relpath(f"/{path}", f"/{folder}"), safe="/@=&+,;~!$")


@lru_cache(maxsize=8192)  # the pages of a folder share most of their links
def _walk(folder: str, written: str) -> str | None:
    """The path that a relative URL names from `folder`, if it is simple enough to be sure."""
    simple = _SIMPLE_PATH.fullmatch(written)
    if not simple:
        return None
    climbed = folder.rsplit("/", len(simple[1]) // 3)[0] if simple[1] else folder
    return f"{climbed}/{unquote(simple[2])}" if folder.count("/") >= len(simple[1]) // 3 else None


def _spliced(text: str, edits: Iterable[Edit]) -> str:
    pieces, position = [], 0
    for start, end, replacement in sorted(edits):
        if start >= position:
            pieces += [text[position:start], replacement]
            position = end
    return "".join(pieces) + text[position:]


def own_charset(body: bytes) -> str | None:
    """The charset that a page declares by itself, with no header to help."""
    head = body[:1024]
    return (
        charsets.known_charset((detect(head).encoding or "").removesuffix("-SIG"))
        if _OWN_DECLARATION.search(head)
        else None
    )


def _encoded_markup(page: Page, edits: list[Edit]) -> bytes:
    """The original bytes wherever they read the same from disk; otherwise UTF-8, marked as such."""
    reads_the_same = own_charset(page.body) == page.charset or (page.body.isascii() and page.text.encode() == page.body)
    if reads_the_same and not edits:
        return page.body
    text, codec = _spliced(page.text, edits), charsets.python_codec(page.charset)
    if reads_the_same and page.text.encode(codec, "replace") == page.body:
        return text.encode("ascii" if page.body.isascii() else codec, "xmlcharrefreplace")
    return (charsets.BOM + text).encode()
