"""Collect a body: in memory while it is small or must be parsed, on disk beyond that."""

import hashlib
import uuid
from pathlib import Path
from typing import BinaryIO

from scrapy import Request
from scrapy.http import Headers, HtmlResponse, Response, TextResponse, XmlResponse

from webcrawl.fetching.failures import SkippedError
from webcrawl.fetching.headers import header
from webcrawl.fetching.meta import KEEP, SET_ASIDE, Keep, SetAside
from webcrawl.reading.page import MAX_PARSE_SIZE
from webcrawl.web import charsets, media, robots, urls
from webcrawl.web.reasons import Cause, Reason
from webcrawl.words import spelled_size

MOST_IN_MEMORY = 2**20  # for a body that will not be parsed
WORTH_FINISHING = 2**18  # an unwanted body this small costs less than a new connection


class BodyCollector:
    def __init__(self, request: Request, status: int, headers: Headers, folder: Path, max_size: int) -> None:
        self._request, self._status, self._headers = request, status, headers
        self._folder, self._max_size = folder, min(max_size, request.meta.get("download_maxsize") or max_size)
        self._keep = request.meta.get(KEEP)
        if self._keep and status >= 300:
            self._keep = Keep.START
        self._content_type = header(headers, "Content-Type")
        length = "" if header(headers, "Content-Encoding") else header(headers, "Content-Length")
        self._announced = int(length) if length.isdecimal() and len(length) < 20 else None
        self._pieces: list[bytes] = []
        self._size = 0
        self._file: BinaryIO | None = None
        self._hash = hashlib.sha256()
        self._memory_limit = self._limit(b"")
        self.wants_more = request.method != "HEAD"
        if self.wants_more and media.declared_type(self._content_type) in media.ENDLESS:
            raise SkippedError(Reason(Cause.TOO_LARGE, "a stream with no end"))
        if self.wants_more and self._announced and self._content_type:
            self._check(self._announced)

    def _type(self, start: bytes) -> str:
        return media.media_type(self._content_type, urls.split(self._request.url).path, start)

    def _limit(self, start: bytes) -> float:
        media_type = self._type(start)
        if self._keep is Keep.START:
            return robots.MAX_SIZE
        if self._keep is Keep.PAGES:
            return MAX_PARSE_SIZE if media_type in media.HTML else WORTH_FINISHING
        if self._keep is Keep.TEXT:
            return MAX_PARSE_SIZE if media.is_text(media_type) else WORTH_FINISHING
        if self._keep is Keep.ALL:
            return MAX_PARSE_SIZE if media_type in media.HOLDS_REFERENCES else MOST_IN_MEMORY
        return self._max_size

    def _check(self, size: int) -> None:
        if self._keep is Keep.START:
            self.wants_more = self._size <= self._memory_limit
        elif self._keep in (Keep.PAGES, Keep.TEXT) and self._memory_limit < min(size, self._max_size):
            self.wants_more = False
        elif size > self._max_size:
            raise SkippedError(Reason(Cause.TOO_LARGE, f"larger than max_size ({spelled_size(self._max_size)})"))

    def add(self, piece: bytes) -> None:
        if not self._size:
            self._memory_limit = self._limit(piece[:512])
        self._size += len(piece)
        self._check(self._size)
        self._pieces.append(piece)
        if self._keep is Keep.ALL and self._size > self._memory_limit:
            self._file = self._file or (self._folder / uuid.uuid4().hex).open("wb")
            for each in self._pieces:
                self._hash.update(each)
                self._file.write(each)
            self._pieces.clear()

    def discard(self) -> None:
        if self._file:
            Path(self._file.name).unlink(missing_ok=True)
            self._file.raw.close()  # type: ignore[attr-defined]  # a full disk would fail the flush again

    def response(self) -> Response:
        request, body = self._request, b"".join(self._pieces)
        request.meta.pop(SET_ASIDE, None)
        if self._file:
            self._file.close()
            request.meta[SET_ASIDE] = SetAside(self._size, Path(self._file.name), self._hash.hexdigest())
        elif not self.wants_more and self._keep is not Keep.START:
            request.meta[SET_ASIDE], body = SetAside(self._announced), b""
        media_type = self._type(body[:512])
        if not media.is_text(media_type):
            return Response(request.url, self._status, self._headers, body, request=request)
        kind = HtmlResponse if media_type in media.HTML else XmlResponse if media.is_xml(media_type) else TextResponse
        # Left to itself Scrapy would look for the charset with code that a cut-off page can crash.
        codec = charsets.python_codec(charsets.charset_of(body, media_type, media.declared_charset(self._content_type)))
        return kind(request.url, self._status, self._headers, body, request=request, encoding=codec)
