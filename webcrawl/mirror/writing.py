"""Write the browsable copy from the store. Only files that differ are touched."""

import filecmp
import html
import os
import shutil
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from webcrawl.files.replacing import replacing
from webcrawl.mirror.copies import SOURCE_COLUMNS, Copier, Copy
from webcrawl.mirror.layout import assign_paths
from webcrawl.store.database import Store

_FILES = f"""SELECT {SOURCE_COLUMNS}, layout.path, files.fingerprint, files.size
             FROM layout JOIN urls ON id = layout.url_id JOIN pages ON pages.url_id = id
             JOIN files ON files.path = layout.path WHERE owns"""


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
    copier = Copier(store)
    for row in store.db.execute(_FILES):
        copy = copier.plan(row, row["path"])
        if copy.fingerprint != row["fingerprint"] or _size_of(store.folder / copy.path) != row["size"]:
            written = copy.fingerprint, _write(store, copier, copy), copy.path
            store.db.execute("UPDATE files SET fingerprint = ?, size = ? WHERE path = ?", written)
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


def _write(store: Store, copier: Copier, copy: Copy) -> int:
    """Returns the file's size. It grows in the scratch folder, where a head start may have left it already."""
    file, ready = store.folder / copy.path, store.scratch / copy.fingerprint
    if (size := _size_of(ready)) is None:
        ready = store.scratch / "file"  # not under the fingerprint, where the helper may yet put its own
        body = store.bodies.get(copy.content)
        size = _link(body, ready) if isinstance(body, Path) else ready.write_bytes(copier.rewritten(copy, body))
    if _size_of(file) == size and filecmp.cmp(file, ready, shallow=False):
        ready.unlink()
        return size
    try:
        ready.replace(file)
    except FileNotFoundError:
        file.parent.mkdir(parents=True)
        ready.replace(file)
    return size


def _link(body: Path, name: Path) -> int:
    """A large file is a second name for the store's copy, where the disk allows that."""
    try:
        os.link(body, name)
    except OSError:
        shutil.copyfile(body, name)
    return body.stat().st_size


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
        with replacing(index) as file:
            file.write(content)
