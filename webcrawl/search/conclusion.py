"""When a search ends: its results in order, and what the summary says of the choices that it made."""

from collections.abc import Iterator

from webcrawl.errors import Exit
from webcrawl.reading.main_content import main_text
from webcrawl.reading.page import MAX_PARSE_SIZE
from webcrawl.search.options import SearchOptions
from webcrawl.search.progress import StoredStep, stored_steps
from webcrawl.store import listing, pages, search_steps
from webcrawl.store.database import Store
from webcrawl.summary import Summary
from webcrawl.web import media, urls
from webcrawl.web.reasons import Cause
from webcrawl.words import counted

MOST_REMARKS = 5


def conclude(store: Store, summary: Summary, options: SearchOptions) -> None:
    stored = list(stored_steps(store))
    listing.set_results(store, _items(store, stored, with_text=options.fetch))
    # These speak of the search's own requests, which differ from run to run, and not of the site.
    summary.changes, summary.reasons = {}, [each for each in summary.reasons if each.cause is not Cause.UNLINKED]
    facts = [entry.facts for entry in stored if entry.facts]
    obstacles = _distinct([each.obstacle for each in facts])
    shortfalls = _distinct([each.shortfall for each in facts])
    answered = {(step.start, step.query) for _, step, found, _ in stored if step and found and found.is_answer}
    if not answered:
        reasons = [f"the search was not answered: {each.reason}" for each in stored if each.step and each.reason]
        if summary.status is Exit.COMPLETE and (causes := obstacles or reasons[-1:]):
            summary.conclude(Exit.FAILED, f"failed: {causes[0]}")
            summary.notes += causes[1:]
        return
    count = search_steps.result_count(store)
    pagers = _distinct([pager for each in facts for pager in each.pagers])
    summary.notes += [f"searched with {interface}" for interface in _distinct([each.entrance for each in facts])]
    summary.notes += [f"paged by {'; '.join(pagers)}" if pagers else "no pager was followed", *obstacles, *shortfalls]
    summary.results.append(
        f"{counted(count, 'result')} for {len(answered):,} {'queries' if len(answered) > 1 else 'query'}"
    )
    if summary.status is Exit.COMPLETE and (obstacles or shortfalls or _is_cut_off(stored)):
        summary.conclude(Exit.COMPLETE, "finished, but results may be missing")
    elif summary.status is Exit.COMPLETE and summary.is_whole and not count:
        summary.conclude(Exit.COMPLETE, "complete, and nothing was found")


def _distinct(remarks: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, remarks)))[:MOST_REMARKS]


def _is_cut_off(stored: list[StoredStep]) -> bool:
    """Whether the last page asked for, of some query, could not be had."""
    last = {(entry.step.start, entry.step.query): entry for entry in stored if entry.step}
    return any(entry.reason for entry in last.values())


def _items(store: Store, stored: list[StoredStep], *, with_text: bool) -> Iterator[listing.Item]:
    steps = [(entry.id, entry.step) for entry in stored if entry.step]
    starts = {start: place for place, start in enumerate(dict.fromkeys(step.start for _, step in steps))}
    for url_id, _ in sorted(steps, key=lambda pair: (starts[pair[1].start], pair[1].turn)):
        for item in search_steps.items_of(store, url_id):
            yield item | {"text": _text(store, item.get("url", ""))} if with_text else item


def _text(store: Store, url: str) -> str | None:
    """The main text of the page that a result leads to, if it was fetched and is text."""
    stored = pages.fetched_at(store, urls.address(url) or "")
    if not stored or (stored.size or 0) > MAX_PARSE_SIZE or not media.is_text(stored.content_type):
        return None
    page = pages.read(store, stored)
    return main_text(page) if page else None
