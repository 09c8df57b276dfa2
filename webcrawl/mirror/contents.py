"""Produce the bytes of one file of the mirror from the store."""

import hashlib
from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path

from webcrawl import __version__
from webcrawl.mirror import rewriter
from webcrawl.mirror.rewriter import Saved, Setting
from webcrawl.mirror.scriptless import unveiled
from webcrawl.mirror.sprites import uses_sprites, with_sprites
from webcrawl.reading.needs_browser import is_taken_over_by_router
from webcrawl.reading.page import Page
from webcrawl.store import pages, redirects, replay
from webcrawl.store.copy_files import SavedTarget
from webcrawl.store.database import Store
from webcrawl.store.pages import StoredPage
from webcrawl.web import media, urls
from webcrawl.web.fields import field_in

_READS_ITS_QUERY = media.HTML | media.SCRIPTS


def saved_as(targets: Iterable[SavedTarget]) -> dict[str, Saved]:
    return {target[0]: _saved(target) for target in targets}


@lru_cache(maxsize=8192)  # pages share most of their links
def _saved(target: SavedTarget) -> Saved:
    url, path, landing, fragment = target
    keeps_query = "?" in (landing := landing or url) and media.type_by_name(path) in _READS_ITS_QUERY
    return Saved(path, urls.split(landing).query if keeps_query else "", fragment)


def fingerprint(page: StoredPage, path: str, targets: Iterable[SavedTarget]) -> str:
    """Return a hash of everything that the file's bytes depend on."""
    own = f"{__version__} {path} {page.url} {page.content} {page.charset}"
    lines = dict.fromkeys(map("\t".join, targets))  # a page may name a URL in two ways
    return hashlib.sha1("\n".join([own, *lines]).encode(errors="replace")).hexdigest()


class Contents:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._page_charset = lru_cache(maxsize=64)(self._read_page_charset)

    def of(
        self,
        stored: StoredPage,
        path: str,
        targets: Iterable[SavedTarget],
        settings: Callable[[Page], Iterable[Setting]] | None = None,
    ) -> bytes | Path | None:
        """Return the file's bytes, or the path of the stored body if it is large.

        None if the store has lost the body.
        """
        bodies = self._store.bodies
        if not stored.content or not bodies.has(stored.content):
            return None
        if stored.content_type not in media.HOLDS_REFERENCES or bodies.is_file(stored.content):
            return bodies.get(stored.content)
        page, in_utf8_page = self._read(stored)
        if not page:
            return None
        without_scripts = bool(stored.rendered) or is_taken_over_by_router(page)
        if uses_sprites(page):
            page = with_sprites(page, self._read_drawing)
        changes = [*(settings(page) if settings and page.is_html else ())]
        changes += unveiled(page) if without_scripts and not stored.rendered else ()
        refresh = field_in(replay.response_head(self._store, stored.id) or "", "refresh")
        return rewriter.rewrite(
            page,
            path,
            saved_as(targets),
            rendered=without_scripts,
            in_utf8_page=in_utf8_page,
            refresh=refresh,
            settings=changes,
        )

    def _read_drawing(self, url: str) -> Page | None:
        end = redirects.landing_of_url(self._store, url)
        stored = pages.by_id(self._store, end.id) if end else None
        return pages.read(self._store, stored) if stored and stored.content_type == media.SVG else None

    def _read(self, stored: StoredPage) -> tuple[Page | None, bool]:
        """Return the parsed body, and whether the page that loads it is UTF-8.

        A script or style sheet that declares no charset takes that page's charset.
        """
        page = pages.read(self._store, stored, locations=True)
        if not page or stored.content_type not in (media.CSS, *media.SCRIPTS) or page.body.isascii():
            return page, False
        charset, in_utf8_page = self._page_charset(stored.referrer)
        if not stored.charset and not page.body.startswith(b"@charset"):
            page = pages.read(self._store, stored._replace(charset=charset))
        return page, in_utf8_page

    def _read_page_charset(self, url: str | None) -> tuple[str | None, bool]:
        """Return a page's declared charset, and whether its own bytes declare UTF-8."""
        page, bodies = pages.by_url(self._store, url) if url else None, self._store.bodies
        if not page or page.content_type not in media.HTML or not page.digest or not bodies.has(page.digest):
            return None, False
        with bodies.open(page.digest) as body:
            own = rewriter.own_charset(body.read(1024))
        return page.charset or own, own == "utf-8"
