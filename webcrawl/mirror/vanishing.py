"""Tell an update that would cost the user the copy, as when a site is closed for the night, from a real change."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from webcrawl.reading.page import MAX_PARSE_SIZE
from webcrawl.store import pages, previous
from webcrawl.store.database import Store
from webcrawl.store.pages import StoredPage
from webcrawl.web import media
from webcrawl.words import counted

LEAST_ALIKE = 5  # pages, for one answer to look like that of a closed site
FEWEST_PAGES = 3  # a smaller site is judged by its assets too

# A bot check or a maintenance page differs from one answer to the next only in such things as an id or the time.
_SERIAL = re.compile(r"\d+(?:[:.]\d+){2,}|\b(?=[\w-]{0,64}\d)[\w-]{8,}")


class _SharedAnswer(NamedTuple):
    """Pages that differed before the update, and are alike after it."""

    url_ids: set[int]
    were: int  # how many different pages they were
    are: int  # how many different bodies they have
    example: str


def loss_in(store: Store) -> str | None:
    """Why the latest run looks like the loss of the site, if it does."""
    shared = _shared_answers(store)
    with_assets = previous.count_before(store, with_assets=False) < FEWEST_PAGES
    before = previous.count_before(store, with_assets=with_assets)
    after = previous.count_after(store, with_assets=with_assets) - sum(each.are - 1 for each in shared)
    for answer in shared:
        # A site that closes part of the way through an update gives that answer to the last requests.
        is_ending = answer.url_ids.issuperset(previous.last_answered(store, LEAST_ALIKE))
        if answer.were >= LEAST_ALIKE and (4 * answer.were >= before or is_ending):
            return f"{len(answer.url_ids):,} different addresses give the same page, such as {answer.example}"
    if 2 * after < before:
        return f"the site had {counted(before, 'file' if with_assets else 'page')} and seems to have {max(after, 0):,}"
    return None


def _shared_answers(store: Store) -> list[_SharedAnswer]:
    # Only pages with a title in common can be alike, so most updates read no page here.
    titles = Counter(each.title for each in previous.replacements(store))
    alike = defaultdict(list)
    for each in previous.replacements(store):
        if titles[each.title] > 1:
            alike[_likeness(store, each.after)].append(each)
    return [
        _SharedAnswer(
            url_ids={each.before.id for each in group},
            were=were,
            are=len({each.after.content for each in group}),
            example=min(each.before.url for each in group),
        )
        for group in alike.values()
        if len(group) > 1 and (were := len({_likeness(store, each.before) for each in group})) > 1
    ]


def _likeness(store: Store, stored: StoredPage) -> int:
    """Equal for pages with the same text and URLs, serial numbers apart."""
    page = pages.read(store, stored) if stored.content_type in media.HTML and stored.size else None
    if not page or len(page.body) > MAX_PARSE_SIZE:
        return hash(stored.content)
    named = (url.partition("?")[0] for url, *_ in page.references() if url.partition("?")[0] != page.url)
    return hash(_SERIAL.sub("", " ".join([page.document.to_text(), *named])))
