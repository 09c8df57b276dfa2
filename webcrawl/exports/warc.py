"""The store as a WARC 1.1 archive: a request and a response record for each page, asset and redirect."""

import io
import re
from datetime import UTC, datetime
from pathlib import Path

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from webcrawl import __version__
from webcrawl.files.replacing import replacing
from webcrawl.store.database import Store
from webcrawl.store.exchanges import Exchange, exchanges

# Bodies are stored decoded and whole, so the headers that described their transport would now be untrue.
_TRANSPORT_HEADERS = ("content-encoding", "transfer-encoding", "content-length")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.A)
_LINE_BREAKS = re.compile(r"[\r\n\0]")


class _SentHead(StatusAndHeaders):  # type: ignore[misc]
    """A head that is written with the bytes that were sent. warcio would escape some, and fail on others."""

    def compute_headers_buffer(self, header_filter: object = None) -> None:
        self.headers_buff = f"{self.to_str()}\r\n".encode("latin-1", "replace")


def write_warc(store: Store, path: Path) -> list[str]:
    """Returns a note for the user if any page had to be left out."""
    lost = []
    with replacing(path) as file:
        writer = WARCWriter(file, gzip=path.suffix.lower() == ".gz", warc_version="1.1")
        about = {"software": f"webcrawl/{__version__}", "format": "WARC File Format 1.1"}
        writer.write_record(writer.create_warcinfo_record(path.name, about))
        for exchange in exchanges(store):
            if not all(map(store.bodies.has, filter(None, (exchange.digest, exchange.sent)))):
                lost.append(exchange.url)
            else:
                _write_exchange(writer, store, exchange)
    if not lost:
        return []
    bodies = "1 body is" if len(lost) == 1 else f"{len(lost):,} bodies are"
    return [f"{bodies} missing from the store, and so from {path.name}; crawling again fetches {lost[0]} anew"]


def _write_exchange(writer: WARCWriter, store: Store, exchange: Exchange) -> None:
    url, fetched, digest, size, request_head, response_head, sent_digest = exchange
    sent = store.bodies.read(sent_digest) if sent_digest else b""
    date = {"WARC-Date": datetime.fromtimestamp(fetched, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")}
    size = size if digest else 0
    request_line, request_headers = _parsed(request_head)
    request_headers += [("Content-Length", str(len(sent)))] * bool(sent)
    status_line, headers = _parsed(response_head)
    headers = [*(pair for pair in headers if pair[0].lower() not in _TRANSPORT_HEADERS), ("Content-Length", str(size))]
    asked = _SentHead(request_line, request_headers, is_http_request=True)
    answered = _SentHead(status_line.partition(" ")[2], headers, protocol="HTTP/1.1")
    with store.bodies.open(digest) if digest else io.BytesIO() as body:
        request = writer.create_warc_record(
            url, "request", io.BytesIO(sent), len(sent), http_headers=asked, warc_headers_dict=date
        )
        response = writer.create_warc_record(url, "response", body, size, http_headers=answered, warc_headers_dict=date)
        writer.write_request_response_pair(request, response)


def _parsed(head: str) -> tuple[str, list[tuple[str, str]]]:
    """A line that is no header is left out, as it would end the head early for a reader of the archive."""
    first, *lines = (_LINE_BREAKS.sub(" ", line) for line in head.split("\r\n"))
    fields = (line.partition(": ") for line in lines)
    return first, [
        (name.strip(), value) for name, colon, value in fields if colon and _HEADER_NAME.fullmatch(name.strip())
    ]
