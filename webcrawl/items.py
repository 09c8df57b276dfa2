"""The plain records that pass between the store, the engine and other machines."""

from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from pathlib import Path
from typing import Any, NamedTuple

PAGE_COLUMNS = (
    "url", "status", "content_type", "size", "title", "depth", "referrer", "outcome", "reason",
    "change", "duplicate_of",
)  # fmt: skip

SITEMAP = "sitemap"
"""The variant of a URL that is fetched to be read as a sitemap."""

HELD = "held"
"""Stands in the store for a request that only memory can keep."""

UNLINKED = "no longer linked from the site"
NO_HTTPS = "no https, so http was tried"
SPIDER_FAILED = "the spider failed: "
NO_ROBOTS_FILE = ", so robots.txt cannot be had"
"""Follows the reason why a host did not answer at all."""


class Outcome(StrEnum):
    FETCHED = "fetched"
    REDIRECTED = "redirected"
    FAILED = "failed"
    SKIPPED = "skipped"
    OUTSIDE = "outside"  # beyond the scope or a limit, so not an item


class Follow(IntEnum):
    """How a link's target is to be taken. The numbers are stored."""

    NO = 0
    PAGE = 1  # a page one step deeper
    NEXT = 2  # a page that continues this one, at the same depth
    ASSET = 3
    REDIRECT = 4
    LISTED = 5  # a page that a sitemap names, as deep as a start page


class Link(NamedTuple):
    url: str
    kind: str = "link"  # or "asset", or "redirect"
    text: str = ""
    follow: Follow = Follow.PAGE
    variant: str = ""  # tells apart requests that share a URL
    request: str | None = None  # a spider's own request, as JSON or HELD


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
    reason: str | None = None
    retry: bool = False  # another try might succeed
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

    def fail(self, reason: str, *, retry: bool = False) -> None:
        self.outcome, self.reason, self.retry = Outcome.FAILED, reason, retry

    def skip(self, reason: str, *, retry: bool = False) -> None:
        self.outcome, self.reason, self.retry = Outcome.SKIPPED, reason, retry
