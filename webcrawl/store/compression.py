"""A body as the store keeps it: one zstd frame if that is shorter, and otherwise the bytes as they came."""

import sys
from collections.abc import Callable
from functools import cache
from typing import TypeVar

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

T = TypeVar("T")

LEVEL = 1  # on HTML, level 3 takes a third longer to save 5% more


class Compressed(bytes):
    """What `compressed` gave, with the size that it had before."""

    original_size: int

    @classmethod
    def given(cls, data: bytes, original_size: int) -> "Compressed":
        stored = cls(data)
        stored.original_size = original_size
        return stored

    @classmethod
    def of(cls, body: bytes) -> "Compressed":
        """A body that a reader or a worker has compressed already stays as it is."""
        return body if isinstance(body, Compressed) else cls.given(compressed(body), len(body))


def compressed(body: bytes) -> bytes:
    return min(body, _compressor().compress(body, zstd.ZstdCompressor.FLUSH_FRAME), key=len)


@cache
def _compressor() -> zstd.ZstdCompressor:
    """To make one takes a third as long as a small page does."""
    return zstd.ZstdCompressor(LEVEL)


def original(data: bytes, size: int) -> bytes | None:
    """`size` is that of the original. None if the frame is damaged."""
    try:
        return zstd.decompress(data) if len(data) < size else data
    except zstd.ZstdError:
        return None


def with_compressed(work: Callable[[], T], body: bytes) -> tuple[T, Compressed]:
    """For a reader, which has the body anyway."""
    return work(), Compressed.of(body)
