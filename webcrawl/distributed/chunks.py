"""A visit as chunks of bounded size: a line of JSON that says which part follows, then its bytes."""

import hashlib
import io
import json
import uuid
from collections.abc import Iterator
from dataclasses import astuple, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from webcrawl.items import Download, Job, ScriptAnswer, StoredItem, Visit
from webcrawl.reading.result import Reading
from webcrawl.store.bodies import digest_of
from webcrawl.store.compression import Compressed
from webcrawl.web.links import FOLLOW_BY_NUMBER, Link
from webcrawl.web.reasons import Cause, Outcome, Reason

CHUNK_SIZE = 2**20

_FOLLOW = Link._fields.index("follow")


def chunks_of(visit: Visit, worker: str) -> Iterator[bytes]:
    """A large file comes first, then the `record`, whose last chunk says that it is the last. Most visits are one."""
    body = visit.download and visit.download.body
    parts: dict[str, Path | bytes] = {"file": body} if isinstance(body, Path) else {}
    parts["record"] = _record(visit, worker)
    delivery, number = uuid.uuid4().hex, 0
    for part, content in parts.items():
        with content.open("rb") if isinstance(content, Path) else io.BytesIO(content) as source:
            is_whole = False
            while not is_whole:
                data = source.read(CHUNK_SIZE)
                is_whole = len(data) < CHUNK_SIZE
                label = [visit.job.id, delivery, number, part, is_whole and part == "record"]
                yield json.dumps(label).encode() + b"\n" + data
                number += 1


def _record(visit: Visit, worker: str) -> bytes:
    """A line of JSON, the body and the rendered page. The body is compressed here, to spare the collector."""
    download = visit.download or Download(0)
    body = download.body if isinstance(download.body, bytes) else None
    stored = Compressed.of(body or b"")
    record = {
        "worker": worker,
        "outcome": visit.outcome,
        "reason": visit.reason and astuple(visit.reason),
        "download": visit.download and _fields(replace(download, body=None, digest=None, rendered=None, answers=())),
        "body": None if body is None else [download.digest or digest_of(body), stored.original_size, len(stored)],
        "is_rendered": download.rendered is not None,
        "answers": [[*text, sent.hex(), got.hex()] for *text, sent, got in download.answers],
        "reading": visit.reading and _fields(visit.reading),
        "requests": visit.requests,
        "items": visit.items,
    }
    return b"".join((json.dumps(record).encode(), b"\n", stored, download.rendered or b""))


@dataclass
class _Delivery:
    received: int = 0
    record: list[bytes] = field(default_factory=list)
    file: Path | None = None
    file_hash: Any = None


class Assembler:
    """Puts chunks together. A delivery with one missing is dropped, and its job's lease then lapses."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._deliveries: dict[int, dict[str, _Delivery]] = {}

    def add(self, chunk: bytes, open_jobs: dict[int, Job]) -> tuple[Visit, str] | None:
        """The visit that this chunk completes, if it does, and the worker that made it."""
        label, _, data = chunk.partition(b"\n")
        job_id, name, number, part, is_last = json.loads(label)
        if job_id not in open_jobs:
            return None
        delivery = self._deliveries.setdefault(job_id, {}).setdefault(name, _Delivery())
        if number != delivery.received:
            return None
        delivery.received += 1
        if part == "file":
            self._add_to_file(delivery, data)
        else:
            delivery.record.append(data)
        if not is_last:
            return None
        for other in self._deliveries.pop(job_id).values():
            if other is not delivery and other.file:
                other.file.unlink(missing_ok=True)
        return _visit(open_jobs[job_id], delivery)

    def _add_to_file(self, delivery: _Delivery, data: bytes) -> None:
        if not delivery.file:
            delivery.file, delivery.file_hash = self._scratch / uuid.uuid4().hex, hashlib.sha256()
        delivery.file_hash.update(data)
        with delivery.file.open("ab") as file:
            file.write(data)


def _visit(job: Job, delivery: _Delivery) -> tuple[Visit, str]:
    line, _, rest = b"".join(delivery.record).partition(b"\n")
    record = json.loads(line)
    visit = Visit(job, Outcome(record["outcome"]), requests=_links(record["requests"]))
    visit.items = [StoredItem(*item) for item in record["items"]]
    if record["reason"]:
        visit.reason = Reason(Cause(record["reason"][0]), *record["reason"][1:])
    if record["reading"]:
        visit.reading = Reading(**record["reading"] | {"links": _links(record["reading"]["links"])})
    if download := record["download"]:
        if delivery.file:
            download.update(body=delivery.file, digest=delivery.file_hash.hexdigest())
        elif record["body"]:
            digest, size, length = record["body"]
            body, rest = Compressed.given(rest[:length], size), rest[length:]
            download.update(body=body, digest=bytes.fromhex(digest).hex())
        answers = tuple(ScriptAnswer._make([*each[:-2], *map(bytes.fromhex, each[-2:])]) for each in record["answers"])
        visit.download = Download(
            **download | {"rendered": rest if record["is_rendered"] else None, "answers": answers}
        )
    return visit, str(record["worker"])


def _fields(record: Download | Reading) -> dict[str, Any]:
    return {each.name: getattr(record, each.name) for each in fields(record)}


def _links(rows: list[list[Any]]) -> list[Link]:
    for row in rows:
        row[_FOLLOW] = FOLLOW_BY_NUMBER[row[_FOLLOW]]
    return list(map(Link._make, rows))
