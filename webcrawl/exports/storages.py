"""Replacements for Scrapy's feed storages for local files and standard output.

Stats use the class names, so those are kept.
"""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import IO

from scrapy import Spider
from scrapy.extensions import feedexport

from webcrawl.exports.feeds import is_stream
from webcrawl.exports.terminal import safe_for_terminal


class FileFeedStorage(feedexport.FileFeedStorage):
    """Collects a feed in a temporary file, and hands that to `deliver` once it is whole."""

    def __init__(self, path: Path, deliver: Callable[[Path, IO[bytes]], None]) -> None:
        super().__init__(str(path))
        self._path, self._deliver = path, deliver
        self._stream: IO[bytes] | None = None

    def open(self, spider: Spider) -> IO[bytes]:
        if is_stream(self._path):
            self._stream = super().open(spider)
            return safe_for_terminal(self._stream)
        self._path.parent.mkdir(parents=True, exist_ok=True)
        return tempfile.TemporaryFile(dir=self._path.parent)

    def store(self, file: IO[bytes]) -> None:
        with self._stream or file:
            if not self._stream:
                self._deliver(self._path, file)


class StdoutFeedStorage(feedexport.StdoutFeedStorage):
    def open(self, spider: Spider) -> IO[bytes]:
        return safe_for_terminal(super().open(spider))
