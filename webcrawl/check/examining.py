"""What a check learns from one page alone. It is stored as JSON, to be set beside the other pages at the end."""

from dataclasses import dataclass, replace
from typing import TypedDict

from webcrawl.check import anchors
from webcrawl.check.balance import tag_problems
from webcrawl.check.exemptions import Exemptions
from webcrawl.check.not_found import says_not_found
from webcrawl.reading.page import Page
from webcrawl.reading.result import Reading
from webcrawl.web.links import Follow


class Facts(TypedDict, total=False):
    anchors: list[str]  # left out if a fragment cannot be judged by this page
    tags: list[tuple[str, int, int, str]]  # kind, line, column and detail; left out unless the page is checked
    fragments: dict[str, list[str]]  # those that its links ask for, by URL
    has_invalid_link: bool
    exempt: list[str]  # the URLs that it names, and that are not to be checked for it
    says_not_found: bool
    unknown_urls_land_at: str  # noted for a redirect, when it has had its site asked for a URL that cannot exist


@dataclass(frozen=True)
class Examination:
    """Gives a page's reading with its facts, and with only those links followed that a check follows."""

    exemptions: Exemptions
    strict: bool
    is_checked: bool  # other pages are read only for their anchors
    source: Page  # the page itself, unless that has been rendered

    def __call__(self, page: Page, reading: Reading) -> Reading:
        facts, links = Facts(), reading.links
        if page.is_html and not self.is_checked:
            facts, links = _inspect_target(self.source, page), ()
        elif page.is_html:
            facts = _inspect_page(self.source, page, self.exemptions, strict=self.strict)
            if self.strict and facts["tags"]:
                links = [link._replace(follow=Follow.NO) if link.kind == "link" else link for link in links]
        if exempt := self.exemptions.urls_in(page):
            facts["exempt"] = sorted(exempt)
            links = [link._replace(follow=Follow.NO) if link.url in exempt else link for link in links]
        return replace(reading, links=links, facts=facts if facts or page.is_html else None)


def _inspect_target(source: Page, shown: Page) -> Facts:
    """For a page that is only linked to. `shown` is the page after its scripts have run, or else `source` itself."""
    if anchors.forwards(source):
        return {}
    names = {name for page in {source, shown} for name in anchors.anchor_names(page)}
    return {"anchors": sorted(names), "says_not_found": says_not_found(shown)}


def _inspect_page(source: Page, shown: Page, exemptions: Exemptions, *, strict: bool) -> Facts:
    facts = _inspect_target(source, shown)
    problems = tag_problems(source.text, strict=strict, xml=source.media_type != "text/html")
    facts["tags"] = [(problem.kind, problem.line, problem.column, problem.detail) for problem in problems]
    asked, facts["has_invalid_link"] = anchors.read_links(shown, exemptions)
    facts["fragments"] = {url: sorted(fragments) for url, fragments in asked.items()}
    return facts
