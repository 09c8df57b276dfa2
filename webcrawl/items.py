"""The plain records that pass between the store, the engine and other machines."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from webcrawl.web.links import Link
from webcrawl.web.reasons import Outcome, Reason

PAGE_COLUMNS = (
    "url", "status", "content_type", "size", "title", "depth", "referrer", "outcome", "reason",
    "change", "duplicate_of",
)  # fmt: skip


HELD = "held"
"""Stands in the store for a request that only memory can keep."""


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


@dataclass(slots=True)
class Visit:
    """Everything that one job came to. The store commits it whole or not at all."""

    job: Job
    outcome: Outcome = Outcome.FETCHED
    reason: Reason | None = None
    unchanged: bool = False  # the server said so, and sent no body
    note: str | None = None  # something that the summary should mention
    status: int | None = None
    request_head: str = ""
    response_head: str = ""
    etag: str | None = None
    modified: str | None = None
    fragment: str = ""  # of a redirect's destination
    content_type: str | None = None
    charset: str | None = None
    size: int | None = None
    body: bytes | Path | None = None
    digest: str | None = None
    rendered: bytes | None = None
    title: str | None = None
    canonical: str | None = None
    likeness: str | None = None
    links: list[Link] = field(default_factory=list)
    items: list[dict[str, Any]] = field(default_factory=list)
    facts: Any = None  # JSON that the spider needs again when the crawl is over

    def fail(self, reason: Reason) -> None:
        self.outcome, self.reason = Outcome.FAILED, reason

    def skip(self, reason: Reason) -> None:
        self.outcome, self.reason = Outcome.SKIPPED, reason

    @property
    def retry(self) -> bool:
        return bool(self.reason and self.reason.retry)
