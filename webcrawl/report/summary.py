"""What a run came to, as the store has it. The terminal and the report both show this."""

from webcrawl.errors import Exit
from webcrawl.store.database import Store
from webcrawl.summary import ReasonCount, Summary
from webcrawl.web import traps, urls
from webcrawl.web.reasons import Cause
from webcrawl.web.scope import Scope
from webcrawl.words import counted


def summarize(store: Store, scope: Scope, *, cut_short: str = "") -> Summary:
    """`cut_short` says why the crawl stopped with work left, if it did."""
    outcomes = dict(store.db.execute("SELECT outcome, count(*) FROM latest GROUP BY 1").fetchall())
    reasons = [
        ReasonCount(row[0], row[1], row[2], row[3], Cause(row[4]))
        for row in store.db.execute(
            """SELECT outcome, reason, count(*), min(url), cause FROM latest WHERE cause != ? GROUP BY 1, 2
               ORDER BY outcome != 'failed', outcome != 'skipped', 3 DESC, 2""",
            (Cause.NO_HTTPS,),
        )
    ]
    size = store.value("SELECT total(size) FROM latest JOIN pages ON url_id = id WHERE outcome = 'fetched'")
    changes = dict(store.db.execute("SELECT change, count(*) FROM latest WHERE change NOT NULL GROUP BY 1").fetchall())
    status, verdict = _verdict(store, scope, cut_short)
    is_whole = status is Exit.COMPLETE and not any(each.cause is Cause.PAGE_LIMIT for each in reasons)
    if status is Exit.COMPLETE and not is_whole:
        verdict = "complete, as far as max_pages"
    changes = {} if changes.keys() <= {"added"} else changes
    return Summary(
        store.meta("spider"),
        status,
        verdict,
        outcomes,
        int(size),
        reasons,
        changes,
        is_whole,
        bool(cut_short),
        notes=_notes(store),
    )


def _verdict(store: Store, scope: Scope, cut_short: str) -> tuple[Exit, str]:
    if cut_short:
        pending = store.value("SELECT count(*) FROM urls WHERE state = 1")
        return (
            Exit.INCOMPLETE,
            f"incomplete: {cut_short} with {counted(pending, 'URL')} to go. The same command continues.",
        )
    if not store.value("SELECT 1 FROM latest WHERE start AND outcome = 'fetched'"):
        return Exit.FAILED, f"failed: {_why_no_start(store)}"
    retries = store.db.execute("SELECT url FROM urls WHERE retry AND run = (SELECT max(id) FROM runs)")
    # What is dead on someone else's host is no failure of this crawl.
    if failing := sum(scope.has_host(url) for (url,) in retries):
        return Exit.INCOMPLETE, f"incomplete: {counted(failing, 'URL')} still failing. The same command tries again."
    return Exit.COMPLETE, "complete"


def _why_no_start(store: Store) -> str:
    if row := store.db.execute("SELECT referrer, url FROM latest WHERE cause = ?", (Cause.MOVED_AWAY,)).fetchone():
        return f"{row[0]} redirects to another site, {row[1]}. To crawl that, give it as start."
    row = store.db.execute(
        "SELECT url, reason, cause FROM latest WHERE reason NOT NULL ORDER BY NOT start, place"
    ).fetchone()
    if row and row[2] == Cause.SPIDER_FAILED:
        return f"on the start page {row[0]}, {row[1]}"
    return f"no start page could be had. {row[0]}: {row[1]}" if row else "the spider made no request"


def _notes(store: Store) -> list[str]:
    noted = "SELECT count(*), note, min(url) FROM latest WHERE note NOT NULL AND outcome = 'fetched' GROUP BY note"
    notes = [f"{counted(n, 'page')}: {note} - {'such as ' * (n > 1)}{url}" for n, note, url in store.db.execute(noted)]
    sitemaps = "SELECT url, reason FROM urls WHERE variant = 'sitemap' AND run = (SELECT max(id) FROM runs)"
    notes += [f"sitemap {url}: {why}" for url, why in store.db.execute(f"{sitemaps} AND reason NOT NULL LIMIT 5")]
    bare = store.db.execute("SELECT url, reason FROM latest WHERE cause = ? LIMIT 3", (Cause.NO_HTTPS,))
    notes += [f"{urls.split(url).host} has {reason}" for url, reason in bare]
    landings = "SELECT referrer, url FROM latest WHERE start AND referrer NOT NULL AND outcome = 'fetched' LIMIT 3"
    for start, landing in store.db.execute(landings):
        if traps.is_sign_in_page(landing):
            notes.append(f"{start} leads to a sign-in page; see the options login and cookies")
        elif urls.split(start).site != urls.split(landing).site:
            notes.append(f"{start} redirects to another site, {landing}")
    return notes
