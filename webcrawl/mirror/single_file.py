"""A stored page as one HTML file, with what it loads inside it as data URLs."""

import base64
import json

from turbohtml import Element

from webcrawl.mirror.sprites import uses_sprites, with_sprites
from webcrawl.reading.needs_browser import is_taken_over_by_router
from webcrawl.reading.page import Page
from webcrawl.reading.references import syntax
from webcrawl.reading.references.markup import Holder, Role, is_program, keyword
from webcrawl.store import pages
from webcrawl.store.database import Store
from webcrawl.store.pages import StoredPage
from webcrawl.web import charsets, media

_HINTS = frozenset({"preload", "modulepreload", "prefetch", "preconnect", "dns-prefetch", "manifest"})


class SingleFile:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._data_urls: dict[str, str | None] = {}  # None while it is being built, which breaks import cycles
        self._modules: dict[str, StoredPage] = {}
        self.left_out: dict[str, None] = {}  # the assets that are not in the store

    def of(self, stored: StoredPage) -> bytes:
        page = pages.read(self._store, stored)
        assert page
        return (charsets.BOM + self._markup(page, is_rendered=bool(stored.rendered))).encode()

    def _markup(self, source: Page, *, is_rendered: bool) -> str:
        page = (with_sprites(source, self._read) if uses_sprites(source) else source).editable_copy()
        base, keeps_scripts = page.base, not is_rendered and not is_taken_over_by_router(source)
        for element in list(page.document.iter_elements(("base", "meta", "link", "script"))):
            if _is_in_the_way(element) or (element.tag == "script" and is_program(element) and not keeps_scripts):
                element.decompose()
        for element in page.document.select("[integrity], [crossorigin]"):
            for name in {"integrity", "crossorigin"} & set(element.attrs):
                del element.attrs[name]
        for element, attribute, value in page.anchors:
            if not value.startswith("#") or base != page.url:
                element.attrs[attribute] = page.resolve(value) or value
        for holder in page.holders:
            self._inline(page, holder)
        markup = page.document.html
        before, tag, after = markup.partition("<script")
        return before + self._import_map() + tag + after if tag else markup

    def _inline(self, page: Page, holder: Holder) -> None:
        element, attribute, value, read, role = holder
        text = self._with_urls(page, value, read, inlines=role in (Role.ASSET, Role.FRAME))
        if attribute:
            element.attrs[attribute] = text
        elif text != value:
            element.text = text

    def _with_urls(self, page: Page, text: str, read: syntax.Scanner, *, inlines: bool = True) -> str:
        pieces, position = [], 0
        for mention in sorted(read(text), key=lambda each: each.start):
            url = page.address(mention.written)
            if not url or mention.start < position:
                continue
            stored = pages.fetched_at(self._store, url) if inlines else None
            if stored and read is syntax.script and stored.content_type in media.SCRIPTS:
                self._modules[stored.url], spelled = stored, mention.spell(stored.url)
            elif stored and (data := self._data_url(stored)):
                fragment = mention.written.partition("#")[2]
                spelled = data + (
                    mention.spell(f"{url}#{fragment}").removeprefix(mention.spell(url)) if fragment else ""
                )
            else:
                self.left_out.update({url: None} if inlines and not stored else {})
                spelled = mention.spell(page.resolve(mention.written) or url)
            pieces += [text[position : mention.start], spelled]
            position = mention.end
        return "".join([*pieces, text[position:]])

    def _import_map(self) -> str:
        """Return an import map from module URLs to data URLs, so that each module is embedded only once."""
        imports: dict[str, str | None] = {}
        while waiting := [url for url in self._modules if url not in imports]:
            imports |= {url: self._data_url(self._modules[url]) for url in waiting}
        entries = json.dumps({"imports": imports}).replace("<", "\\u003c")
        return f'<script type="importmap">{entries}</script>' if imports else ""

    def _data_url(self, stored: StoredPage) -> str | None:
        if stored.url not in self._data_urls:
            self._data_urls[stored.url] = None
            if page := pages.read(self._store, stored):
                media_type, body = page.media_type, page.body
                if page.is_html:
                    media_type, body = "text/html;charset=utf-8", self.of(stored)
                elif page.scanner:
                    media_type, body = (
                        f"{media_type};charset=utf-8",
                        self._with_urls(page, page.text, page.scanner).encode(),
                    )
                safe_type = media_type if set(media_type).isdisjoint("\"'()<>\\ ") else "application/octet-stream"
                self._data_urls[stored.url] = f"data:{safe_type};base64,{base64.b64encode(body).decode()}"
        return self._data_urls[stored.url]

    def _read(self, url: str) -> Page | None:
        stored = pages.fetched_at(self._store, url)
        return pages.read(self._store, stored) if stored else None


def _is_in_the_way(element: Element) -> bool:
    relations = set(keyword(element, "rel").split())
    is_hint = element.tag == "link" and relations & _HINTS and keyword(element, "as") != "style"
    return bool(element.tag == "base" or is_hint or keyword(element, "http-equiv") == "content-security-policy")
