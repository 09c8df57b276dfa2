"""Keep a site's escape sequences from reaching a terminal, whatever the format of the output."""

import codecs
import io
from typing import IO, Any, BinaryIO, cast

from webcrawl.messages.errors import harmless


def safe_for_terminal(file: IO[bytes]) -> BinaryIO:
    """Wrap `file` to drop control characters if it is a terminal. A pipe or a file is returned as it is."""
    return cast(BinaryIO, _TerminalWriter(file) if file.isatty() else file)


class _TerminalWriter(io.BufferedIOBase):
    """Drops control characters. Closing it leaves the terminal open."""

    def __init__(self, terminal: IO[bytes]) -> None:
        self._terminal = terminal
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._terminal.write(harmless(self._decoder.decode(bytes(data))).encode())
        self._terminal.flush()
        return len(data)
