"""Read a page: from its bytes, its URL and the options to plain data. Live, local and stored pages all come here."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

from webcrawl.errors import PageError
from webcrawl.reading.likeness import likeness
from webcrawl.reading.page import Page, Reference
from webcrawl.reading.paging.link_header import loaded_by_header
from webcrawl.reading.references import syntax
from webcrawl.reading.references.markup import Role, refresh_role
from webcrawl.web import referrers, robots, urls
from webcrawl.web.links import GUESS, Destination, Follow, Link

_KINDS = {Role.ASSET: "asset", Role.FRAME: "asset", Role.LIKELY_ASSET: GUESS}

NOFOLLOW = "marked nofollow, so no links were followed from it (robots=ignore overrides it)"


@dataclass(frozen=True, slots=True)
class Reading:
    title: str | None = None
    canonical: str | None = None
    likeness: str | None = None
    links: Sequence[Link] = ()
    facts: Any = None  # JSON that the spider needs again when the crawl is over
    note: str | None = None  # something that the summary should mention

    def __reduce__(self) -> tuple[Any, ...]:
        """Plain tuples pass between processes several times as fast as named ones."""
        others = {name: getattr(self, name) for name in self.__match_args__ if name != "links"}
        return _with_links, (list(map(tuple, self.links)), others)


def _with_links(rows: list[tuple[Any, ...]], others: dict[str, Any]) -> Reading:
    return Reading(links=list(map(partial(tuple.__new__, Link), rows)), **others)


Examination = Callable[[Page, Reading], Any]
"""What one spider works out from a page, as plain data. It can be pickled, and has no need of the crawl's process."""


class LinkChooser(Protocol):
    def __call__(self, page: Page, references: list[Reference], *, may_follow: bool) -> Iterable[Link]: ...


def read_page(
    page: Page,
    choose_links: LinkChooser,
    *,
    robots_token: str | None = None,
    directives: Iterable[str] = (),
    referrer_policy: str = "",
    refresh: str = "",
    link_header: Iterable[bytes] = (),
    loaded: Iterable[str] = (),
) -> Reading:
    """`loaded` are the assets that a browser asked for, and the arguments before it are from the page's headers.

    Without `robots_token`, nofollow is not obeyed.
    """
    token = None if page.root else robots_token
    may_follow = token is None or not robots.forbids_following([*directives, *page.meta("robots", token)], token)
    references = page.references() + [Reference(url, Role.ASSET, "", Destination.OTHER) for url in loaded]
    forwards = (urls.address(each.written, page.url) for each in syntax.refresh(refresh))
    references += [Reference(url, refresh_role(refresh)) for url in forwards if url]
    references += [
        Reference(url, Role.LIKELY_ASSET, "", Destination.OTHER) for url in loaded_by_header(link_header, page.url)
    ]
    links = list(choose_links(page, references, may_follow=may_follow))
    if policy := referrers.policy_of_page(referrer_policy, page.meta("referrer")):
        links = [link if link.policy else link._replace(policy=policy) for link in links]
    return Reading(page.title, page.canonical, likeness(page, references), links, note=None if may_follow else NOFOLLOW)


def read_and_examine(page: Page, read: Callable[[Page], Reading], examine: Examination | None) -> tuple[Reading, Any]:
    """The links of a page that cannot be examined still count, so that error is given and not raised."""
    reading = read(page)
    try:
        return reading, examine(page, reading) if examine else None
    except PageError as error:
        return reading, error


def links_by_role(
    follows: Mapping[Role, Follow], _: Page, references: list[Reference], *, may_follow: bool
) -> list[Link]:
    return links_of(references, follows, may_follow=may_follow)


def links_of(references: list[Reference], follows: Mapping[Role, Follow], *, may_follow: bool) -> list[Link]:
    """The page's edges in the graph, each once, and how each is to be followed."""
    links: dict[tuple[str, str], Link] = {}
    for url, role, text, destination, policy in (each for each in references if each.role in follows):
        kind = _KINDS.get(role, "link")
        follow = follows[role] if may_follow or follows[role] is Follow.ASSET else Follow.NO
        if (url, kind) not in links or follow > links[url, kind].follow:
            links[url, kind] = Link(url, kind, text, follow, "", None, destination, policy)
    return list(links.values())
