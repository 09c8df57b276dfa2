"""What a check learns from one page alone. It is stored as JSON, to be set beside the other pages at the end."""

from typing import TypedDict

from webcrawl.check import anchors
from webcrawl.check.balance import tag_problems
from webcrawl.reading.page import Page


class Facts(TypedDict, total=False):
    anchors: list[str]  # left out if a fragment cannot be judged by this page
    tags: list[tuple[str, int, int, str]]  # kind, line, column and detail; left out unless the page is checked
    fragments: dict[str, list[str]]  # those that its links ask for, by URL
    has_invalid_link: bool


def inspect_target(source: Page, shown: Page) -> Facts:
    """For a page that is only linked to. `shown` is the page after its scripts have run, or else `source` itself."""
    if anchors.forwards(source):
        return {}
    return {"anchors": sorted({name for page in {source, shown} for name in anchors.anchor_names(page)})}


def inspect_page(source: Page, shown: Page, *, strict: bool) -> Facts:
    facts = inspect_target(source, shown)
    problems = tag_problems(source.text, strict=strict, xml=source.media_type != "text/html")
    facts["tags"] = [(problem.kind, problem.line, problem.column, problem.detail) for problem in problems]
    asked, facts["has_invalid_link"] = anchors.read_links(shown)
    facts["fragments"] = {url: sorted(fragments) for url, fragments in asked.items()}
    return facts
