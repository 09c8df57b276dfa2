"""Export items to a new SQLite file with one table, `items`. This is separate from the crawl's store."""

import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any


def write_item_file(path: Path, columns: Sequence[tuple[str, str]], rows: Iterable[Sequence[Any]]) -> None:
    """Write the file. `columns` are (name, SQL type). SQLite ignores case, so `URL` after `url` becomes `URL_`."""
    declared: dict[str, str] = {}
    for name, kind in columns:
        quotable = name.replace('"', '""').replace("\0", "")
        while quotable.lower() in declared:
            quotable += "_"
        declared[quotable.lower()] = f'"{quotable}" {kind}'
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(f"CREATE TABLE items ({', '.join(declared.values())})")
        db.executemany(f"INSERT INTO items VALUES ({', '.join('?' * len(declared))})", rows)
