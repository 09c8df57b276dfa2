"""The store as a WARC 1.1 archive: a request and a response record for each page, asset and redirect."""

import io
import sqlite3
from datetime import UTC, datetime
from pathlib import Path

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from webcrawl import __version__
from webcrawl.files.replacing import replacing
from webcrawl.store.database import Store

# Bodies are stored decoded and whole, so the headers that described their transport would now be untrue.
_TRANSPORT_HEADERS = ("content-encoding", "transfer-encoding", "content-length")

# A page whose body was not downloaded has no record, and nor has a POST, whose request body is not kept.
_EXCHANGES = """SELECT url, fetched, digest, size, request_head, response_head FROM urls JOIN pages ON url_id = id
                WHERE NOT gone AND url LIKE 'http%' AND request_head LIKE 'GET %' AND (digest NOT NULL OR redirect)
                ORDER BY depth, url"""


def write_warc(store: Store, path: Path) -> None:
    with replacing(path) as file:
        writer = WARCWriter(file, gzip=path.suffix.lower() == ".gz", warc_version="1.1")
        about = {"software": f"webcrawl/{__version__}", "format": "WARC File Format 1.1"}
        writer.write_record(writer.create_warcinfo_record(path.name, about))
        for row in store.db.execute(_EXCHANGES):
            _write_exchange(writer, store, row)


def _write_exchange(writer: WARCWriter, store: Store, row: sqlite3.Row) -> None:
    date = {"WARC-Date": datetime.fromtimestamp(row["fetched"], UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")}
    size = row["size"] if row["digest"] else 0
    request_line, request_headers = _parsed(row["request_head"])
    status_line, headers = _parsed(row["response_head"])
    headers = [*(pair for pair in headers if pair[0].lower() not in _TRANSPORT_HEADERS), ("Content-Length", str(size))]
    asked = StatusAndHeaders(request_line, request_headers, is_http_request=True)
    answered = StatusAndHeaders(status_line.partition(" ")[2], headers, protocol="HTTP/1.1")
    with store.bodies.open(row["digest"]) if row["digest"] else io.BytesIO() as body:
        request = writer.create_warc_record(row["url"], "request", http_headers=asked, warc_headers_dict=date)
        response = writer.create_warc_record(
            row["url"], "response", body, size, http_headers=answered, warc_headers_dict=date
        )
        writer.write_request_response_pair(request, response)


def _parsed(head: str) -> tuple[str, list[tuple[str, str]]]:
    first, *lines = head.encode("latin-1").decode(errors="replace").split("\r\n")
    return first, [(name, value) for name, _, value in (line.partition(": ") for line in lines)]
