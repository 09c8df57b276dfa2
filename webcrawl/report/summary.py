"""What a run came to, as the store has it. The terminal and the report both show this."""

from webcrawl.errors import Exit
from webcrawl.report.hints import hints
from webcrawl.store import listing, outcomes
from webcrawl.store.database import Store
from webcrawl.summary import Summary
from webcrawl.web import traps, urls
from webcrawl.web.reasons import Cause
from webcrawl.web.scope import Scope
from webcrawl.words import counted


def summarize(store: Store, scope: Scope, *, cut_short: str = "") -> Summary:
    """`cut_short` says why the crawl stopped with work left, if it did."""
    changes = outcomes.by_change(store)
    summary = Summary(
        store.meta("spider"),
        Exit.COMPLETE,
        "complete",
        outcomes.by_outcome(store),
        outcomes.fetched_size(store),
        outcomes.by_reason(store),
        changes={} if changes.keys() <= {"added"} else changes,
        is_whole=False,
        is_cut_short=bool(cut_short),
        notes=_notes(store),
    )
    if cut_short:
        pending = counted(outcomes.count_pending(store), "URL")
        summary.conclude(Exit.INCOMPLETE, f"incomplete: {cut_short} with {pending} to go. The same command continues.")
    elif not outcomes.has_fetched_start(store) and not _has_own_items(store):
        preface, summary.failure = _why_no_start(store)
        summary.conclude(Exit.FAILED, f"failed: {preface}{summary.failure}")
    elif next(iter(outcomes.with_cause(store, Cause.NOT_STORED, 1)), None):
        summary.conclude(
            Exit.INCOMPLETE, "incomplete: the stored crawl lacks some pages, which only the site can give."
        )
    # What is dead on someone else's host is no failure of this crawl.
    elif failing := sum(scope.has_host(each.url) for each in outcomes.to_retry(store)):
        verdict = f"incomplete: {counted(failing, 'URL')} still failing. The same command tries again."
        summary.conclude(Exit.INCOMPLETE, verdict)
    elif summary.met_page_limit:
        summary.conclude(Exit.COMPLETE, "complete, as far as max_pages")
    else:
        summary.is_whole = True
        summary.notes += hints(store) if store.meta("items") != listing.ItemSource.ITEMS else ()
    return summary


def _has_own_items(store: Store) -> bool:
    """An ordinary spider may give items from `start()`, or from an errback, with no page fetched."""
    return store.meta("items") == listing.ItemSource.ITEMS and next(listing.items(store), None) is not None


def _why_no_start(store: Store) -> tuple[str, str]:
    """Words that lead up to the cause in a verdict, and the cause."""
    for moved in outcomes.with_cause(store, Cause.MOVED_AWAY, 1):
        return "", f"{moved.referrer} redirects to another site, {moved.url}. To crawl that, give it as start."
    first = outcomes.first_with_reason(store)
    if not first:
        return "", "the spider made no request"
    if first.cause == Cause.SPIDER_FAILED:
        return "", f"on the start page {first.url}, {first.reason}"
    return "no start page could be had. ", f"{first.url}: {first.reason}"


def _notes(store: Store) -> list[str]:
    notes = [f"{counted(n, 'page')}: {note} - {'such as ' * (n > 1)}{url}" for note, n, url in outcomes.by_note(store)]
    notes += [f"sitemap {each.url}: {each.reason}" for each in outcomes.unread_sitemaps(store, 5)]
    notes += [
        f"{urls.split(each.url).host} has {each.reason}" for each in outcomes.with_cause(store, Cause.NO_HTTPS, 3)
    ]
    for landing in outcomes.start_landings(store, 3):
        start = landing.referrer or ""
        if traps.is_sign_in_page(landing.url):
            notes.append(f"{start} leads to a sign-in page; see the options login and cookies")
        elif urls.split(start).site != urls.split(landing.url).site:
            notes.append(f"{start} redirects to another site, {landing.url}")
    return notes
