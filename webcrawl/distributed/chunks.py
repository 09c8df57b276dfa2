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
from webcrawl.web.links import Follow, Link
from webcrawl.web.reasons import Cause, Outcome, Reason

CHUNK_SIZE = 2**20


def chunks_of(visit: Visit, worker: str) -> Iterator[bytes]:
    """The last chunk is a `record`, and says that it is the last. Most visits are two chunks."""
    download = visit.download or Download(0)
    record = {
        "worker": worker,
        "outcome": visit.outcome,
        "reason": visit.reason and astuple(visit.reason),
        "download": visit.download and _fields(replace(download, body=None, digest=None, rendered=None, answers=())),
        "answers": [[*text, sent.hex(), body.hex()] for *text, sent, body in download.answers],
        "reading": visit.reading and _fields(visit.reading),
        "requests": visit.requests,
        "items": visit.items,
    }
    body_part = "file" if isinstance(download.body, Path) else "body"
    parts = {body_part: download.body, "rendered": download.rendered, "record": json.dumps(record).encode()}
    delivery, number = uuid.uuid4().hex, 0
    for part, content in parts.items():
        if content is None:
            continue
        with content.open("rb") if isinstance(content, Path) else io.BytesIO(content) as source:
            is_whole = False
            while not is_whole:
                data = source.read(CHUNK_SIZE)
                is_whole = len(data) < CHUNK_SIZE
                label = [visit.job.id, delivery, number, part, is_whole and part == "record"]
                yield json.dumps(label).encode() + b"\n" + data
                number += 1


@dataclass
class _Delivery:
    file: Path
    received: int = 0
    parts: dict[str, bytearray] = field(default_factory=dict)
    hash: Any = field(default_factory=hashlib.sha256)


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
        delivery = self._deliveries.setdefault(job_id, {}).setdefault(name, _Delivery(self._scratch / uuid.uuid4().hex))
        if number != delivery.received:
            return None
        delivery.received += 1
        delivery.parts.setdefault(part, bytearray())
        if part in ("body", "file"):
            delivery.hash.update(data)
        if part == "file":
            with delivery.file.open("ab") as file:
                file.write(data)
        else:
            delivery.parts[part] += data
        if not is_last:
            return None
        for other in self._deliveries.pop(job_id).values():
            if other is not delivery:
                other.file.unlink(missing_ok=True)
        return _visit(open_jobs[job_id], delivery)


def _visit(job: Job, delivery: _Delivery) -> tuple[Visit, str]:
    record, parts = json.loads(delivery.parts["record"]), delivery.parts
    visit = Visit(job, Outcome(record["outcome"]), requests=_links(record["requests"]))
    visit.items = [StoredItem(*item) for item in record["items"]]
    if record["reason"]:
        visit.reason = Reason(Cause(record["reason"][0]), *record["reason"][1:])
    if record["reading"]:
        visit.reading = Reading(**record["reading"] | {"links": _links(record["reading"]["links"])})
    if record["download"]:
        body = delivery.file if "file" in parts else bytes(parts["body"]) if "body" in parts else None
        contents = {"body": body, "digest": None if body is None else delivery.hash.hexdigest()}
        rendered = bytes(parts["rendered"]) if "rendered" in parts else None
        answers = tuple(ScriptAnswer._make([*each[:-2], *map(bytes.fromhex, each[-2:])]) for each in record["answers"])
        visit.download = Download(**record["download"] | contents | {"rendered": rendered, "answers": answers})
    return visit, str(record["worker"])


def _fields(record: Download | Reading) -> dict[str, Any]:
    return {each.name: getattr(record, each.name) for each in fields(record)}


def _links(rows: list[list[Any]]) -> list[Link]:
    return [Link(url, kind, text, Follow(follow), *rest) for url, kind, text, follow, *rest in rows]
