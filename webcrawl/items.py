"""The plain records that pass between the store, the engine and other machines."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from webcrawl.reading.result import Reading
from webcrawl.web.links import Link
from webcrawl.web.reasons import Outcome, Reason

PAGE_COLUMNS = (
    "url", "status", "content_type", "size", "title", "depth", "referrer", "outcome", "reason",
    "change", "duplicate_of",
)  # fmt: skip

HELD = "held"
"""Stands in the store for a request that only memory can keep."""

SHARED = "held with others"
"""The same, for one that shares an object with other requests, so that they can only be made again together."""

NESTED_COLUMNS = "columns"
"""The field of a search result that maps headings to text. A table has a column for each of those in its place."""


def spread(item: Mapping[str, Any]) -> dict[str, Any]:
    flat = dict(item)
    nested = flat.pop(NESTED_COLUMNS, None) or {}
    if not isinstance(nested, Mapping):
        return dict(item)
    return flat | {f"{NESTED_COLUMNS}.{k}" if k in item else k: v for k, v in nested.items()}


@dataclass
class LinkItem:
    """A spider yields this to put a link in the graph without following it."""

    source: str
    target: str
    text: str = ""


class Clicked(NamedTuple):
    """What a browser showed as it paged through a listing."""

    pages: list[tuple[str, str]]  # the URL and markup of each
    trouble: str  # why it did not get to the end, if it did not
    note: str


class StoredItem(NamedTuple):
    data: str  # JSON
    class_name: str | None = None  # None for a dict


@dataclass(frozen=True, slots=True)
class Job:
    """A URL that the store wants fetched."""

    id: int
    url: str
    host: str
    variant: str = ""
    depth: int = 0
    start: bool = False
    asset: bool = False
    referrer: str | None = None
    request: str | None = None
    etag: str | None = None
    modified: str | None = None
    hops: int = 0  # redirects and nested assets since the last link
    reread: bool = False  # if the page is unchanged, its stored bytes are read again
    is_due: bool = True  # if not, the server is not asked
    destination: str | None = None  # what it is loaded as, if it is an asset
    policy: str | None = None  # the referrer policy of the link that led here
    initiator: str | None = None  # after a redirect, the page that holds that link, or ""
    was_asked: bool = False  # a worker has asked already, and heard that it is unchanged


class ScriptAnswer(NamedTuple):
    """A request that a page's script made, and what it got."""

    method: str
    url: str
    request_head: str
    response_head: str
    sent: bytes
    body: bytes


@dataclass(frozen=True, slots=True)
class Download:
    """What fetching ended with."""

    status: int
    request_head: str = ""
    response_head: str = ""
    unchanged: bool = False  # the store has this already
    location: str | None = None  # where a redirect leads, with any fragment
    content_type: str | None = None
    charset: str | None = None
    size: int | None = None
    body: bytes | Path | None = None
    digest: str | None = None
    rendered: bytes | None = None
    answers: tuple[ScriptAnswer, ...] = ()
    etag: str | None = None
    modified: str | None = None
    note: str | None = None  # something that the summary should mention


@dataclass(slots=True)
class Visit:
    """Everything that one job came to. The store commits it whole or not at all."""

    job: Job
    outcome: Outcome = Outcome.FETCHED
    reason: Reason | None = None
    download: Download | None = None
    reading: Reading | None = None
    requests: list[Link] = field(default_factory=list)  # the spider's own, or a redirect's one edge
    items: list[StoredItem] = field(default_factory=list)

    def fail(self, reason: Reason) -> None:
        self.outcome, self.reason = Outcome.FAILED, reason

    def skip(self, reason: Reason) -> None:
        self.outcome, self.reason = Outcome.SKIPPED, reason

    def amend(self, **fields: Any) -> None:
        """Add to the reading what only one spider looks for."""
        self.reading = replace(self.reading or Reading(), **fields)

    def accept(self) -> None:
        """Count it as fetched, whatever its status."""
        self.outcome, self.reason = Outcome.FETCHED, None

    @property
    def retry(self) -> bool:
        return bool(self.reason and self.reason.retry)

    @property
    def status(self) -> int | None:
        return self.download.status if self.download else None

    @property
    def is_readable(self) -> bool:
        """Whether it has a good answer whose body is in memory."""
        return self.outcome is Outcome.FETCHED and self.download is not None and isinstance(self.download.body, bytes)

    @property
    def redirect(self) -> Link | None:
        edges = self.requests if self.outcome is Outcome.REDIRECTED else ()
        return next((link for link in edges if link.kind == "redirect"), None)

    @property
    def links(self) -> list[Link]:
        """Each once. The first request for a URL is the one that counts, and takes the place of a plain link."""
        found = list(self.reading.links) if self.reading else []
        if not self.requests:
            return found
        distinct: dict[tuple[str, ...], Link] = {}
        for link in (*found, *self.requests):
            known = distinct.setdefault(key := (link.url, link.kind, link.variant), link)
            if (link.request and not known.request) or (link.follow and not known.follow):
                distinct[key] = link._replace(text=known.text)
        return list(distinct.values())
