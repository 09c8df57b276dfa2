"""When a search ends: its results in order, and what the summary says of the choices that it made."""

import json
from collections.abc import Iterator

from webcrawl.errors import Exit
from webcrawl.reading.extractors import Fragment, MainContent
from webcrawl.reading.page import MAX_PARSE_SIZE, Page
from webcrawl.search.options import SearchOptions
from webcrawl.search.progress import StoredStep, entries
from webcrawl.store import listing
from webcrawl.store.database import Store
from webcrawl.summary import Summary
from webcrawl.web import media, urls
from webcrawl.web.reasons import Cause
from webcrawl.web.rules import MAX_HOPS
from webcrawl.words import counted

MOST_REMARKS = 5


def conclude(store: Store, summary: Summary, options: SearchOptions) -> None:
    progress = list(entries(store))
    listing.set_results(store, _items(store, progress, with_text=options.fetch))
    # These speak of the search's own requests, which differ from run to run, and not of the site.
    summary.changes, summary.reasons = {}, [each for each in summary.reasons if each.cause is not Cause.UNLINKED]
    facts = [entry.facts for entry in progress if entry.facts]
    obstacles = _distinct([each.obstacle for each in facts])
    shortfalls = _distinct([each.shortfall for each in facts])
    answered = {(step.start, step.query) for _, step, found, _ in progress if step and found and found.is_answer}
    if not answered:
        reasons = [f"the search was not answered: {each.reason}" for each in progress if each.step and each.reason]
        if summary.status is Exit.COMPLETE and (causes := obstacles or reasons[-1:]):
            summary.conclude(Exit.FAILED, f"failed: {causes[0]}")
            summary.notes += causes[1:]
        return
    count = store.value("SELECT count(*) FROM results")
    pagers = _distinct([pager for each in facts for pager in each.pagers])
    summary.notes += [f"searched with {interface}" for interface in _distinct([each.entrance for each in facts])]
    summary.notes += [f"paged by {'; '.join(pagers)}" if pagers else "no pager was followed", *obstacles, *shortfalls]
    summary.results.append(
        f"{counted(count, 'result')} for {len(answered):,} {'queries' if len(answered) > 1 else 'query'}"
    )
    if summary.status is Exit.COMPLETE and (obstacles or shortfalls or _is_cut_off(progress)):
        summary.conclude(Exit.COMPLETE, "finished, but results may be missing")
    elif summary.status is Exit.COMPLETE and summary.is_whole and not count:
        summary.conclude(Exit.COMPLETE, "complete, and nothing was found")


def _distinct(remarks: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, remarks)))[:MOST_REMARKS]


def _is_cut_off(progress: list[StoredStep]) -> bool:
    """Whether the last page asked for, of some query, could not be had."""
    last = {(entry.step.start, entry.step.query): entry for entry in progress if entry.step}
    return any(entry.reason for entry in last.values())


def _items(store: Store, progress: list[StoredStep], *, with_text: bool) -> Iterator[listing.Item]:
    steps = [(entry.id, entry.step) for entry in progress if entry.step]
    starts = {start: place for place, start in enumerate(dict.fromkeys(step.start for _, step in steps))}
    query = (
        "SELECT data FROM items WHERE url_id = ? AND run = (SELECT run FROM latest WHERE id = url_id) ORDER BY position"
    )
    for url_id, _ in sorted(steps, key=lambda pair: (starts[pair[1].start], pair[1].turn)):
        for (data,) in store.db.execute(query, (url_id,)).fetchall():
            item = json.loads(data)
            yield item | {"text": _text(store, item.get("url", ""))} if with_text else item


def _text(store: Store, url: str) -> str | None:
    """The main text of the page that a result leads to, if it was fetched and is text."""
    url_id = store.value("SELECT id FROM urls WHERE url = ? AND variant = ''", urls.address(url))
    for _ in range(MAX_HOPS):
        url_id = store.value("SELECT coalesce(redirect, id) FROM urls WHERE id = ?", url_id)
    row = store.db.execute(
        """SELECT url, coalesce(rendered, digest), content_type, iif(rendered IS NULL, charset, 'utf-8')
           FROM latest JOIN pages ON url_id = id WHERE id = ? AND outcome = 'fetched' AND size <= ?""",
        (url_id, MAX_PARSE_SIZE),
    ).fetchone()
    if not row or not row[1] or not media.is_text(row[2] or ""):
        return None
    address, digest, media_type, charset = row
    return "\n".join(MainContent().values(Fragment(Page(address, store.bodies.read(digest), media_type, charset))))
