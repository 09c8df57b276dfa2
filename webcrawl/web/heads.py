"""Read the head of an HTTP/1 response as leniently as a browser does."""

import re
from collections.abc import Sequence
from typing import NamedTuple

MAX_SIZE = 256 * 1024
MOST_STRAY_BYTES = 8  # allowed before a head, as the previous response may have exceeded its Content-Length

_START = re.compile(rb".{0,%d}?(?=HTTP/)" % MOST_STRAY_BYTES, re.I | re.S)
_END = re.compile(rb"\n\r{0,2}\n")
_STATUS_LINE = re.compile(rb"HTTP/(\d)(?:\.(\d))?[ \t]+(\d{3})(?!\d)", re.I)
_FIELD = re.compile(rb"[ \t]*+([-!#$%&'*+.^_`|~0-9A-Za-z]++)[ \t]*+:(.*)")
_AS_SPACES = bytes.maketrans(b"\0\r", b"  ")


class Head(NamedTuple):
    version: tuple[int, int]
    status: int
    fields: dict[bytes, list[bytes]]  # by name in title case
    length: int | None  # None for a body in chunks, or one that ends with the connection
    is_chunked: bool
    closes: bool


class HeadParser:
    """Incrementally parses the head of the final response, skipping interim (1xx) responses."""

    def __init__(self) -> None:
        self._data = bytearray()
        self._start = 0  # the offset at which the next head begins

    def feed(self, data: bytes) -> tuple[Head | None, bytes]:
        """Add bytes. Once the head is complete, return it with the start of the body. Raises ValueError."""
        searched = max(len(self._data) - 3, 0)
        self._data += data
        while start := _START.match(self._data, self._start):
            if not (end := _END.search(self._data, max(searched, start.end()), MAX_SIZE)):
                if len(self._data) >= MAX_SIZE:
                    raise ValueError(f"its head is larger than {MAX_SIZE // 1024} KB")
                return None, b""
            head = _read(bytes(self._data[start.end() : end.start()]))
            if not 100 <= head.status < 200 or head.status == 101:
                return head, bytes(self._data[end.end() :])
            self._start = end.end()
        if len(self._data) - self._start >= MOST_STRAY_BYTES + len(b"HTTP/"):
            raise ValueError("no status line")
        return None, b""


def _read(text: bytes) -> Head:
    """Raises ValueError for what is not HTTP, and for a head that gives its body two lengths."""
    lines = text.translate(_AS_SPACES).split(b"\n")
    if not (found := _STATUS_LINE.match(lines[0])):
        raise ValueError("no status line")
    version, fields = (int(found[1]), int(found[2] or 0)), _fields(lines[1:])
    is_chunked = b"chunked" in tokens(fields.get(b"Transfer-Encoding", ()))
    stated = tokens(fields.pop(b"Content-Length", ()))
    lengths = set() if is_chunked else {int(each) for each in stated if each.isdigit() and len(each) < 20}
    if len(lengths) > 1:
        raise ValueError("two lengths")
    if (length := min(lengths, default=None)) is not None:
        fields[b"Content-Length"] = [b"%d" % length]
    connection = tokens(fields.get(b"Connection", ()))
    closes = b"close" in connection or (version < (1, 1) and b"keep-alive" not in connection)
    return Head(version, int(found[3]), fields, length, is_chunked, closes)


def tokens(values: Sequence[bytes]) -> list[bytes]:
    """The members of a header that is a list, in lower case."""
    return [token.strip() for token in b",".join(values).lower().split(b",")] if values else []


def _fields(lines: Sequence[bytes]) -> dict[bytes, list[bytes]]:
    fields: dict[bytes, list[bytes]] = {}
    values: list[bytes] = []  # the values of the last field, which a folded line would continue
    for line in lines:
        if values and line[:1] in (b" ", b"\t"):
            values[-1] = (values[-1] + b" " + line.strip()).strip()
        elif field := _FIELD.match(line):
            values = fields.setdefault(field[1].title(), [])
            values.append(field[2].strip())
        else:
            values = []
    return fields
