"""Write the browsable copy from the store. Only files that differ are touched."""

import hashlib
import html
import json
import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from webcrawl import __version__
from webcrawl.core import media, rewriting, urls
from webcrawl.core.page import Page
from webcrawl.core.rewriting import Saved
from webcrawl.outputs.files import write_whole
from webcrawl.outputs.layout import assign_paths
from webcrawl.outputs.parallel import in_parallel
from webcrawl.rules import MAX_HOPS
from webcrawl.store.database import Store

_READS_ITS_QUERY = media.HTML | media.SCRIPTS

_FILES = """SELECT layout.url_id, layout.path, url, referrer, asset, content_type, charset, digest, rendered,
                   files.fingerprint, files.size
            FROM layout JOIN urls ON id = layout.url_id JOIN pages ON pages.url_id = id
            JOIN files ON files.path = layout.path WHERE owns"""
_TARGETS = """SELECT url, path, redirect, fragment, content_type FROM links JOIN urls ON id = target
              LEFT JOIN pages ON url_id = id WHERE source = ? AND path NOT NULL ORDER BY position"""
_HOP = "SELECT url, redirect, fragment, content_type FROM urls LEFT JOIN pages ON url_id = id WHERE id = ?"


def write_mirror(store: Store, *, prune: bool = False) -> tuple[int, int]:
    """Returns how many files there are, and how many were deleted. `prune` deletes those of pages that are gone."""
    if prune:
        store.db.execute("DELETE FROM pages WHERE url_id IN (SELECT id FROM urls WHERE gone)")
    assign_paths(store)
    deleted = _delete_stale_files(store, prune)
    # Each path is on record before it is on disk, so that no crash leaves a file that nothing accounts for.
    store.db.execute(
        """INSERT INTO files (path, url_id) SELECT path, url_id FROM layout WHERE owns
           ON CONFLICT DO UPDATE SET url_id = excluded.url_id WHERE url_id != excluded.url_id"""
    )
    store.commit()
    _Writer(store).write_all()
    _write_index(store)
    return store.value("SELECT count(*) FROM layout WHERE owns"), deleted


def _delete_stale_files(store: Store, prune: bool) -> int:
    """Without `prune`, a file goes only when its URL has moved to another name, as it does when a twin appears."""
    stale = store.db.execute(
        """SELECT path FROM files WHERE path NOT IN (SELECT path FROM layout)
           AND (? OR url_id IN (SELECT url_id FROM layout))""",
        (prune,),
    ).fetchall()
    for (path,) in stale:
        (store.folder / path).unlink(missing_ok=True)
        with suppress(OSError):  # the first folder that is not empty ends it
            for folder in Path(path).parents[:-2]:
                (store.folder / folder).rmdir()
    store.db.executemany("DELETE FROM files WHERE path = ?", stale)
    return len(stale)


class _Copy(NamedTuple):
    """A file to be written, with all that rewriting it takes."""

    path: str
    fingerprint: str
    url: str
    body: bytes
    media_type: str
    charset: str | None
    saved: dict[str, Saved]
    rendered: bool
    in_utf8_page: bool


def _rewritten(copy: _Copy) -> bytes | None:
    """None if the body needs no change."""
    if copy.media_type not in media.HOLDS_REFERENCES:
        return None
    page = Page(copy.url, copy.body, copy.media_type, copy.charset, locations=True)
    body = rewriting.rewrite(page, copy.path, copy.saved, rendered=copy.rendered, in_utf8_page=copy.in_utf8_page)
    return None if body == copy.body else body


class _Writer:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._page_charset = lru_cache(maxsize=64)(self._page_charset_of)

    def write_all(self) -> None:
        for copy, rewritten in in_parallel(_rewritten, self._outdated(), lambda copy: len(copy.body)):
            file, body = self._store.folder / copy.path, rewritten or copy.body
            if _size_of(file) != len(body) or file.read_bytes() != body:
                write_whole(file, body, self._store.scratch)
            self._note(copy.path, copy.fingerprint, len(body))

    def _note(self, path: str, fingerprint: str, size: int) -> None:
        self._store.db.execute("UPDATE files SET fingerprint = ?, size = ? WHERE path = ?", (fingerprint, size, path))

    def _outdated(self) -> Iterator[_Copy]:
        """The files that are missing, or whose body or links' targets have changed. Large ones are placed here."""
        for row in self._store.db.execute(_FILES):
            file, content = self._store.folder / row["path"], row["rendered"] or row["digest"]
            saved = self._saved_targets(row["url_id"]) if row["content_type"] in media.HOLDS_REFERENCES else {}
            made_from = [__version__, row["url"], content, row["charset"], saved]
            fingerprint = hashlib.sha1(json.dumps(made_from).encode()).hexdigest()
            if fingerprint == row["fingerprint"] and _size_of(file) == row["size"]:
                continue
            body = self._store.bodies.get(content)
            if isinstance(body, Path):
                self._place(body, file)
                self._note(row["path"], fingerprint, body.stat().st_size)
                continue
            charset, in_utf8_page = self._charset(row, body)
            yield _Copy(
                row["path"],
                fingerprint,
                row["url"],
                body,
                row["content_type"],
                charset,
                saved,
                bool(row["rendered"]),
                in_utf8_page,
            )

    def _place(self, body: Path, file: Path) -> None:
        """A large file is a second name for the store's copy, where the disk allows that."""
        if file.exists() and file.samefile(body):
            return
        file.parent.mkdir(parents=True, exist_ok=True)
        partial = self._store.scratch / body.name
        try:
            os.link(body, partial)
        except OSError:
            shutil.copyfile(body, partial)
        partial.replace(file)

    def _charset(self, row: sqlite3.Row, body: bytes) -> tuple[str | None, bool]:
        """A script or style sheet that names no charset takes that of the page which loads it."""
        if row["content_type"] not in (media.CSS, *media.SCRIPTS) or body.isascii():
            return "utf-8" if row["rendered"] else row["charset"], False
        page_charset, in_utf8_page = self._page_charset(row["referrer"])
        return row["charset"] or (None if body.startswith(b"@charset") else page_charset), in_utf8_page

    def _page_charset_of(self, url: str | None) -> tuple[str | None, bool]:
        """A page's declared charset, and whether it says by itself that it is UTF-8."""
        query = (
            "SELECT digest, charset, content_type FROM pages JOIN urls ON id = url_id WHERE url = ? AND digest NOT NULL"
        )
        row = self._store.db.execute(query, (url,)).fetchone()
        if not row or row["content_type"] not in media.HTML:
            return None, False
        with self._store.bodies.open(row["digest"]) as body:
            own = rewriting.own_charset(body.read(1024))
        return row["charset"] or own, own == "utf-8"

    def _saved_targets(self, url_id: int) -> dict[str, Saved]:
        saved = {}
        for url, path, redirect, fragment, media_type in self._store.db.execute(_TARGETS, (url_id,)).fetchall():
            landing = url
            for _ in range(MAX_HOPS if redirect else 0):
                landing, redirect, later_fragment, media_type = self._store.db.execute(
                    _HOP,
                    (redirect,),
                ).fetchone()
                fragment = later_fragment or fragment
                if not redirect:
                    break
            query = urls.split(landing).query if "?" in landing and media_type in _READS_ITS_QUERY else ""
            saved[url] = Saved(path, query, fragment)
        return saved


def _size_of(file: Path) -> int | None:
    try:
        return file.stat().st_size
    except FileNotFoundError:
        return None


def entry_points(store: Store) -> list[tuple[str, str]]:
    """The URL and file of each start page that is saved, from the latest run that has one."""
    rows = store.db.execute(
        "SELECT url, path, run FROM urls WHERE start AND path NOT NULL ORDER BY run DESC, place, hops"
    )
    found = rows.fetchall()
    return list({row["path"]: (row["url"], row["path"]) for row in found if row["run"] == found[0]["run"]}.values())


def _write_index(store: Store) -> None:
    entries = [(html.escape(url), quote(path)) for url, path in entry_points(store)]
    if not entries:
        return
    lines = ["<!doctype html>", '<meta charset="utf-8">', "<title>Mirror</title>"]
    if len(entries) == 1:
        lines.append(f'<meta http-equiv="refresh" content="0; url={entries[0][1]}">')
    lines += ["<ul>", *(f'<li><a href="{path}">{url}</a></li>' for url, path in entries), "</ul>", ""]
    index, content = store.folder / "index.html", "\n".join(lines).encode()
    if not index.is_file() or index.read_bytes() != content:
        write_whole(index, content, store.scratch)
