"""Original bytes, kept once for each content: small ones in the database, large ones as files beside it."""

import hashlib
import io
import sqlite3
from pathlib import Path
from typing import BinaryIO


def digest_of(body: bytes) -> str:
    return hashlib.sha256(body).hexdigest()


class Bodies:
    def __init__(self, db: sqlite3.Connection, folder: Path) -> None:
        self._db, self._folder = db, folder

    def put(self, digest: str, body: bytes | Path) -> None:
        """A file is moved in, not copied."""
        if isinstance(body, Path):
            self._folder.mkdir(exist_ok=True)
            size, data = body.stat().st_size, None
            body.replace(self._folder / digest)
        else:
            size, data = len(body), body
        self._db.execute("INSERT OR IGNORE INTO bodies VALUES (?, ?, ?)", (digest, size, data))

    def has(self, digest: str) -> bool:
        row = self._db.execute("SELECT data IS NULL FROM bodies WHERE digest = ?", (digest,)).fetchone()
        return row is not None and (not row[0] or (self._folder / digest).is_file())

    def get(self, digest: str) -> bytes | Path:
        data: bytes | None = self._db.execute("SELECT data FROM bodies WHERE digest = ?", (digest,)).fetchone()[0]
        return self._folder / digest if data is None else data

    def open(self, digest: str) -> BinaryIO:
        body = self.get(digest)
        return body.open("rb") if isinstance(body, Path) else io.BytesIO(body)

    def read(self, digest: str) -> bytes:
        body = self.get(digest)
        return body.read_bytes() if isinstance(body, Path) else body

    def sweep(self) -> None:
        """Forget the bodies that no page has any more. It commits first: a deleted file cannot be rolled back."""
        self._db.execute(
            """DELETE FROM bodies WHERE digest NOT IN (
                   SELECT digest FROM pages WHERE digest NOT NULL
                   UNION SELECT rendered FROM pages WHERE rendered NOT NULL)"""
        )
        self._db.commit()
        for file in self._folder.glob("[0-9a-f]" * 64):
            if not self._db.execute("SELECT 1 FROM bodies WHERE digest = ?", (file.name,)).fetchone():
                file.unlink()
