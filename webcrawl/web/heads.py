"""Read the head of an HTTP/1 response as leniently as a browser does."""

import re
from collections.abc import Sequence
from typing import NamedTuple

MAX_SIZE = 256 * 1024

_STATUS_LINE = re.compile(rb"HTTP/(\d)(?:\.(\d))?[ \t]+(\d{3})(?!\d)", re.I)
_NAME = re.compile(rb"[-!#$%&'*+.^_`|~0-9A-Za-z]+")
_AS_SPACES = bytes.maketrans(b"\0\r", b"  ")


class Head(NamedTuple):
    version: tuple[int, int]
    status: int
    fields: dict[bytes, list[bytes]]  # by name in title case
    length: int | None  # None for a body in chunks, or one that ends with the connection
    is_chunked: bool
    closes: bool


def read_head(lines: Sequence[bytes]) -> Head:
    """Raises ValueError for what is not HTTP, and for a head that gives its body two lengths."""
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
    values: list[bytes] = []  # of the field that a folded line would continue
    for line in lines:
        name, colon, value = line.partition(b":")
        if line.startswith((b" ", b"\t")) and values:
            values[-1] = (values[-1] + b" " + line.translate(_AS_SPACES).strip()).strip()
        elif colon and _NAME.fullmatch(name := name.strip()):
            values = fields.setdefault(name.title(), [])
            values.append(value.translate(_AS_SPACES).strip())
        else:
            values = []
    return fields
