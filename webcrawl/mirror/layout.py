"""Give every saved URL its file in the mirror. Which one depends on the set of URLs, never on their order."""

import sqlite3
from itertools import groupby

from webcrawl.mirror import filenames
from webcrawl.store.database import Store
from webcrawl.web import urls
from webcrawl.web.rules import MAX_HOPS

SITE = "site/"


def assign_paths(store: Store) -> None:
    """Fill in urls.path, and the temporary table `layout` with one row for each file."""
    db = store.db
    db.execute("DROP TABLE IF EXISTS temp.layout")
    db.execute("CREATE TEMP TABLE layout (url_id INTEGER PRIMARY KEY, path TEXT, folded TEXT, rank TEXT, owns INTEGER)")
    saved = db.execute(
        "SELECT id, url, content_type FROM urls JOIN pages ON url_id = id WHERE digest NOT NULL AND variant = ''"
    )
    db.executemany("INSERT INTO layout VALUES (?, ?, ?, ?, 1)", (_named(*row) for row in saved))
    _tell_twins_apart(store)
    db.execute("UPDATE urls SET path = NULL WHERE path NOT NULL")
    db.execute("UPDATE urls SET path = layout.path FROM layout WHERE url_id = id")
    for _ in range(MAX_HOPS + 1):
        if not db.execute(
            """UPDATE urls SET path = destination.path FROM urls AS destination
               WHERE urls.redirect = destination.id AND urls.path IS NULL AND destination.path NOT NULL"""
        ).rowcount:
            break


def _named(url_id: int, url: str, media_type: str) -> tuple[int, str, str, str]:
    name = filenames.file_name(url, media_type)
    return url_id, SITE + name, filenames.folded(SITE + name), f"{not filenames.is_literal(name, url):d}{url}"


def _tell_twins_apart(store: Store) -> None:
    db = store.db
    db.execute("CREATE INDEX temp.by_folded ON layout (folded, rank)")
    # A name is taken if another file has it, or if it is the folder of another: "0" is the character after "/".
    twins = db.execute(
        """SELECT layout.url_id, layout.path, folded, url, coalesce(rendered, digest) AS content, charset, EXISTS (
               SELECT 1 FROM layout AS other
               WHERE other.folded > layout.folded || '/' AND other.folded < layout.folded || '0') AS is_folder
           FROM layout JOIN urls ON id = layout.url_id JOIN pages ON pages.url_id = id
           WHERE is_folder OR folded IN (SELECT folded FROM layout GROUP BY 1 HAVING count(*) > 1)
           ORDER BY folded, rank"""
    ).fetchall()
    for _, group in groupby(twins, key=lambda row: row["folded"]):
        first, *others = group
        for row in (first, *others) if first["is_folder"] else others:
            # `/` and `/index.html` are as a rule one page, and then they share a file.
            shares = not first["is_folder"] and _likeness(row) == _likeness(first)
            path = first["path"] if shares else filenames.distinguished(row["path"], row["url"])
            db.execute("UPDATE layout SET path = ?, owns = ? WHERE url_id = ?", (path, not shares, row["url_id"]))


def _likeness(row: sqlite3.Row) -> tuple[str, ...]:
    parts = urls.split(row["url"])
    return row["content"], row["charset"], parts.origin, parts.folder
