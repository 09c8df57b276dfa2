"""Whether a mirror on disk is whole, by what its own store says should be there."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from webcrawl.errors import WebcrawlError
from webcrawl.store.database import FILE_NAME, Store
from webcrawl.store.runs import State, last_run
from webcrawl.web.reasons import Cause


@dataclass(frozen=True)
class Mirror:
    folder: Path
    files: int
    damaged: list[str]  # the files that are missing, or not of the size that was written
    gaps: dict[str, str]  # the URLs still to be fetched, each with a reason
    is_finished: bool
    beyond_limits: int
    entries: list[Path]  # the files of its start pages

    @property
    def is_whole(self) -> bool:
        return self.is_finished and not self.damaged


def mirrors_among(folders: Iterable[Path]) -> Iterator[Mirror]:
    """A mirror is known by its own folder, its `site`, or a host's folder in that."""
    nearby = (each for folder in folders for each in (folder, *(p.parent for p in _sites(folder))))
    for folder in dict.fromkeys(each for each in nearby if (each / FILE_NAME).is_file()):
        try:
            store = Store(folder)
        except WebcrawlError:
            continue  # another program's file
        with store:
            if store.value("PRAGMA user_version") and store.meta("spider") == "mirror":
                yield _survey(store)


def _sites(folder: Path) -> list[Path]:
    return [each for each in (folder, folder.parent) if each.name == "site"]


def _survey(store: Store) -> Mirror:
    run = last_run(store)
    is_finished = run is not None and run.state is State.COMPLETE
    files = store.db.execute("SELECT path, size FROM files").fetchall()
    damaged = [path for path, size in files if _size(store.folder / path) != size or size is None]
    unfetched = """SELECT url, 'not in the mirror: ' || iif(state = 1, 'not fetched yet', reason) FROM urls
                   WHERE run = (SELECT max(id) FROM runs) AND (state = 1 OR retry) AND path IS NULL"""
    gaps = {} if is_finished else dict(store.db.execute(unfetched).fetchall())
    beyond_limits = store.value(
        "SELECT count(*) FROM latest WHERE cause IN (?, ?)", Cause.PAGE_LIMIT, Cause.DEPTH_LIMIT
    )
    starts = store.db.execute("SELECT path FROM latest WHERE start AND path NOT NULL")
    entries = [store.folder / path for (path,) in starts]
    return Mirror(store.folder, len(files), damaged, gaps, is_finished, beyond_limits, entries)


def _size(file: Path) -> int | None:
    return file.stat().st_size if file.is_file() else None
