"""Rewrite a mirror's pages on another core while the crawl still runs.

Where each link's target will be saved is not known until the end, so a second process guesses. It leaves each result in
the scratch folder under its fingerprint, and the copy takes one only if the fingerprint has turned out right.
"""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from webcrawl.mirror.contents import Contents, fingerprint, saved_as
from webcrawl.mirror.layout import usual_path
from webcrawl.store import copy_files, pages
from webcrawl.store.copy_files import SavedTarget
from webcrawl.store.database import Store
from webcrawl.store.pages import StoredPage
from webcrawl.web import media

WORTH_A_PROCESS = 50  # pages

_QUEUE = "to prepare"  # a file and not a pipe, so that a process that is behind or dead never holds up the crawl
_PAUSE = 0.05
_MOST_PAUSES_FOR_A_COMMIT = 60


class Preparer:
    """The crawl's side. If the other process fails, that costs only time."""

    def __init__(self, store: Store) -> None:
        self._folder, self._offered = store.folder, 0
        self._undo = ExitStack()
        self._queue = self._undo.enter_context((store.scratch / _QUEUE).open("wb", buffering=0))

    def offer(self, url_id: int, content: str) -> None:
        """Name a page that is about to be stored, and the digest that it will have."""
        self._offered += 1
        with suppress(OSError):
            self._queue.write(f"{url_id} {content}\n".encode())
            if self._offered == WORTH_A_PROCESS:
                command = [sys.executable, "-P", "-m", __name__, str(self._folder)]
                environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
                process = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment)
                self._undo.enter_context(process)
                self._undo.callback(process.kill)

    def stop(self) -> None:
        self._undo.close()


def _prepare_pages(store: Store) -> None:
    contents, partial = Contents(store, is_early=True), store.scratch / str(os.getpid())
    for page in _offered_pages(store):
        path = usual_path(page.url, page.content_type)
        saved = saved_as(
            SavedTarget(url, landing, fragment, usual_path(landing, media_type or _likely_type(landing)))
            for url, landing, fragment, media_type in copy_files.expected_targets(store, page.id)
        )
        if isinstance(content := contents.of(page, path, saved), bytes):
            partial.write_bytes(content)
            partial.replace(store.scratch / fingerprint(page, path, saved))


def _likely_type(url: str) -> str:
    return media.type_by_name(url.partition("?")[0]) or "text/html"


def _offered_pages(store: Store) -> Iterator[StoredPage]:
    """Each once it has been committed. One that never is, as its visit failed after all, is passed over."""
    for line in _lines_as_they_come(store.scratch / _QUEUE):
        url_id, content = line.split()
        for _ in range(_MOST_PAUSES_FOR_A_COMMIT):
            if (page := pages.by_id(store, int(url_id))) and page.digest == content:
                yield page
                break
            time.sleep(_PAUSE)


def _lines_as_they_come(file: Path) -> Iterator[str]:
    with file.open(encoding="ascii") as lines:
        while True:
            line = lines.readline()
            while not line.endswith("\n"):
                time.sleep(_PAUSE)
                line += lines.readline()
            yield line


def _exit_with_the_crawl() -> None:
    os.read(sys.stdin.fileno(), 1)  # nothing is sent: it returns when the crawl's process is gone, even if killed
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_exit_with_the_crawl, daemon=True).start()
    with Store(Path(sys.argv[1])) as opened:
        _prepare_pages(opened)
