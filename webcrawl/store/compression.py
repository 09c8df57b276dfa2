"""A body as the store keeps it: one zstd frame if that is shorter, and otherwise the bytes as they came."""

import sys
from functools import cache

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


LEVEL = 1  # on HTML, level 3 takes a third longer to save 5% more


def compressed(body: bytes) -> bytes:
    return min(body, _compressor().compress(body, zstd.ZstdCompressor.FLUSH_FRAME), key=len)


@cache
def _compressor() -> zstd.ZstdCompressor:
    """Return the shared compressor. Creating one takes a third as long as compressing a small page."""
    return zstd.ZstdCompressor(LEVEL)


def original(data: bytes, size: int) -> bytes | None:
    """Decompress a stored body of `size` original bytes. Return None if the frame is damaged."""
    try:
        return zstd.decompress(data) if len(data) < size else data
    except zstd.ZstdError:
        return None
