"""Rewrite a mirror's pages on another core while the crawl still runs.

Where each link's target will be saved is not known until the end, so a second process guesses. It leaves each result in
the scratch folder under its fingerprint, and the mirror takes one only if the fingerprint has turned out right.
"""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from webcrawl.mirror import filenames
from webcrawl.mirror.copies import SOURCE_COLUMNS, Copier
from webcrawl.mirror.layout import SITE
from webcrawl.store.database import Store
from webcrawl.web import media

WORTH_A_PROCESS = 50  # pages


class HeadStart:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._waiting: list[int] = []
        self._helper: subprocess.Popen[bytes] | None = None

    def offer(self, url_ids: list[int]) -> None:
        """Take pages that have just been committed. A helper that is behind, or has died, costs only time."""
        self._waiting += url_ids
        if not self._helper and len(self._waiting) >= WORTH_A_PROCESS:
            command = [sys.executable, "-P", "-m", __name__, str(self._folder)]
            environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
            self._helper = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment)
        if self._helper and self._helper.stdin and self._waiting:
            with suppress(OSError):
                os.set_blocking(self._helper.stdin.fileno(), False)
                os.write(self._helper.stdin.fileno(), b"".join(b"%d\n" % each for each in self._waiting))
            self._waiting.clear()

    def stop(self) -> None:
        if self._helper:
            self._helper.kill()
            self._helper.communicate()
        self._helper, self._waiting = None, []


class _Guesser(Copier):
    clue = "CASE WHEN digest NOT NULL OR state = 1 THEN coalesce(content_type, '') END"

    def path_of(self, url: str, clue: str) -> str:
        media_type = clue or media.type_by_name(url.partition("?")[0]) or "text/html"
        return SITE + filenames.file_name(url, media_type)


def _prepare(store: Store, guesser: _Guesser, url_id: int) -> None:
    query = f"SELECT {SOURCE_COLUMNS} FROM pages JOIN urls ON id = url_id WHERE id = ? AND digest NOT NULL"
    for source in store.db.execute(query, (url_id,)).fetchall():
        copy = guesser.plan(source, SITE + filenames.file_name(source["url"], source["content_type"]))
        if isinstance(body := store.bodies.get(copy.content), bytes):
            partial = store.scratch / str(os.getpid())
            partial.write_bytes(guesser.rewritten(copy, body))
            partial.replace(store.scratch / copy.fingerprint)


if __name__ == "__main__":
    parent = os.getppid()
    with Store(Path(sys.argv[1])) as opened:
        guessing = _Guesser(opened)
        for line in sys.stdin:
            if os.getppid() != parent:
                break  # the crawl was killed
            _prepare(opened, guessing, int(line))
