"""One file of the mirror, as made from the store."""

import hashlib
import json
import sqlite3
from functools import lru_cache
from typing import NamedTuple

from webcrawl import __version__
from webcrawl.mirror import rewriting
from webcrawl.mirror.rewriting import Saved
from webcrawl.reading.page import Page
from webcrawl.store.database import Store
from webcrawl.web import media, urls
from webcrawl.web.rules import MAX_HOPS

SOURCE_COLUMNS = "pages.url_id, url, referrer, content_type, charset, digest, rendered"

_READS_ITS_QUERY = media.HTML | media.SCRIPTS


class Copy(NamedTuple):
    source: sqlite3.Row  # SOURCE_COLUMNS
    path: str
    saved: dict[str, Saved]
    fingerprint: str  # of all that the file's bytes depend on

    @property
    def content(self) -> str:
        return str(self.source["rendered"] or self.source["digest"])


class Copier:
    clue = "path"  # SQL: what `path_of` needs to know of a link's target, or NULL if that is not saved

    def __init__(self, store: Store) -> None:
        self._store = store
        self._page_charset = lru_cache(maxsize=64)(self._read_page_charset)
        targets = f"SELECT url, redirect, fragment, {self.clue} FROM urls LEFT JOIN pages ON url_id = id"
        self._by_id = f"{targets} WHERE id = ?"
        self._by_source = f"{targets} JOIN links ON target = id WHERE source = ? ORDER BY position"

    def path_of(self, url: str, clue: str) -> str:
        return clue

    def plan(self, source: sqlite3.Row, path: str) -> Copy:
        saved = self._saved_targets(source["url_id"])
        made_from = [__version__, path, source["url"], source["rendered"] or source["digest"], source["charset"], saved]
        return Copy(source, path, saved, hashlib.sha1(json.dumps(made_from).encode()).hexdigest())

    def rewritten(self, copy: Copy, body: bytes) -> bytes:
        source = copy.source
        if source["content_type"] not in media.HOLDS_REFERENCES:
            return body
        charset, in_utf8_page = self._charset(source, body)
        page = Page(source["url"], body, source["content_type"], charset, locations=True)
        return rewriting.rewrite(
            page, copy.path, copy.saved, rendered=bool(source["rendered"]), in_utf8_page=in_utf8_page
        )

    def _saved_targets(self, source: int) -> dict[str, Saved]:
        """One query for the whole page: a cache of targets would stop helping as the site grows."""
        db, saved = self._store.db, {}
        for url, redirect, redirect_fragment, clue in db.execute(self._by_source, (source,)).fetchall():
            landing, fragment, hops = url, "", 0
            while redirect and hops < MAX_HOPS:
                fragment, hops = redirect_fragment or fragment, hops + 1
                landing, redirect, redirect_fragment, clue = db.execute(self._by_id, (redirect,)).fetchone()
            if clue is not None:
                path = self.path_of(landing, clue)
                keeps_query = "?" in landing and media.type_by_name(path) in _READS_ITS_QUERY
                saved[url] = Saved(path, urls.split(landing).query if keeps_query else "", fragment)
        return saved

    def _charset(self, source: sqlite3.Row, body: bytes) -> tuple[str | None, bool]:
        """A script or style sheet that names no charset takes that of the page which loads it."""
        if source["content_type"] not in (media.CSS, *media.SCRIPTS) or body.isascii():
            return "utf-8" if source["rendered"] else source["charset"], False
        page_charset, in_utf8_page = self._page_charset(source["referrer"])
        return source["charset"] or (None if body.startswith(b"@charset") else page_charset), in_utf8_page

    def _read_page_charset(self, url: str | None) -> tuple[str | None, bool]:
        """A page's declared charset, and whether it says by itself that it is UTF-8."""
        query = "SELECT * FROM pages JOIN urls ON id = url_id WHERE url = ? AND digest NOT NULL"
        page = self._store.db.execute(query, (url,)).fetchone()
        if not page or page["content_type"] not in media.HTML:
            return None, False
        with self._store.bodies.open(page["digest"]) as body:
            own = rewriting.own_charset(body.read(1024))
        return page["charset"] or own, own == "utf-8"
