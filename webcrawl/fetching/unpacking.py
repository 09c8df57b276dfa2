"""Undo a Content-Encoding piece by piece, so that a small download cannot become a huge allocation."""

import zlib
from collections.abc import Iterator

import brotli
from scrapy.exceptions import ResponseDataLossError

from webcrawl.fetching.failures import FetchError
from webcrawl.web.reasons import Cause, Reason

ACCEPTED = "gzip, deflate, br"

_PIECE = 2**20
_GZIP_MAGIC = b"\x1f\x8b"
_DAMAGED = Reason(Cause.NETWORK, "the compressed body is damaged or cut short", retry=True)


class Unpacker:
    """Passes a body through unchanged."""

    def feed(self, data: bytes) -> Iterator[bytes]:
        yield data

    def finish(self) -> None:
        """Raises ResponseDataLossError if the body stopped before its end."""


class _Inflater(Unpacker):
    def __init__(self, window_bits: int) -> None:
        self._window_bits = window_bits
        self._stream = zlib.decompressobj(window_bits)

    def feed(self, data: bytes) -> Iterator[bytes]:
        try:
            while True:
                if self._stream.eof:
                    if not data or not _GZIP_MAGIC.startswith(data[:2]):
                        return  # padding
                    self._stream = zlib.decompressobj(self._window_bits)
                piece = self._stream.decompress(data, _PIECE)
                yield piece
                data = self._stream.unused_data if self._stream.eof else self._stream.unconsumed_tail
                if not data and len(piece) < _PIECE:
                    return
        except zlib.error:
            raise ResponseDataLossError(_DAMAGED) from None

    def finish(self) -> None:
        if not self._stream.eof:
            raise ResponseDataLossError(_DAMAGED)


class _Brotli(Unpacker):
    def __init__(self) -> None:
        self._stream = brotli.Decompressor()

    def feed(self, data: bytes) -> Iterator[bytes]:
        try:
            yield self._stream.process(data, output_buffer_limit=_PIECE)
            while not self._stream.is_finished() and (piece := self._stream.process(b"", output_buffer_limit=_PIECE)):
                yield piece
        except brotli.error:
            raise ResponseDataLossError(_DAMAGED) from None

    def finish(self) -> None:
        if not self._stream.is_finished():
            raise ResponseDataLossError(_DAMAGED)


def unpacker_for(encoding: str, start: bytes) -> Unpacker:
    """`start` is the first two bytes or more: a plain body that is labelled gzip stays as it is."""
    match encoding.strip().lower():
        case "gzip" | "x-gzip" | "deflate" if start.startswith(_GZIP_MAGIC):
            return _Inflater(31)
        case "deflate" if start:
            return _Inflater(15 if start[0] & 0x0F == 8 and int.from_bytes(start[:2]) % 31 == 0 else -15)
        case "br" if start:
            return _Brotli()
        case other if other in ("zstd", "compress") or "," in other:
            raise FetchError(Reason(Cause.NETWORK, "compressed in a way that was not asked for"))
    return Unpacker()
