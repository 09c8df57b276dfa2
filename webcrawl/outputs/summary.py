"""What a run came to, as the store has it. The terminal and the report both show this."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from webcrawl.core import traps, urls, values
from webcrawl.core.scope import Scope
from webcrawl.errors import Exit, harmless
from webcrawl.items import NO_HTTPS, SPIDER_FAILED, Outcome
from webcrawl.rules import MOVED_AWAY, PAGE_LIMIT
from webcrawl.store.database import Store

MOST_REASONS_SHOWN = 8


class Reason(NamedTuple):
    outcome: str
    reason: str
    urls: int
    example: str


@dataclass
class Summary:
    """A spider's `finish` may change the verdict, add notes, and say what to open."""

    spider: str
    status: Exit
    verdict: str
    outcomes: dict[str, int]
    size: int
    reasons: list[Reason]
    changes: dict[str, int]  # empty for a first run
    is_whole: bool  # every URL in scope was reached, so what was not is gone
    notes: list[str] = field(default_factory=list)
    results: list[str] = field(default_factory=list)  # what was made, and where it is
    to_open: Path | None = None

    def conclude(self, status: Exit, verdict: str) -> None:
        self.status, self.verdict = status, verdict

    def lines(self, seconds: float) -> list[str]:
        counts = [f"{self.outcomes.get('fetched', 0):,} fetched ({values.spelled_size(self.size)})"]
        counts += [
            f"{self.outcomes[name]:,} {name}" for name in ("redirected", "skipped", "failed") if name in self.outcomes
        ]
        lines = [f"{self.spider}: {self.verdict}", f"  {', '.join(counts)} in {_duration(seconds)}"]
        if self.changes:
            lines.append("  since the last run: " + ", ".join(f"{n:,} {name}" for name, n in self.changes.items()))
        for outcome, reason, count, example in self.reasons[:MOST_REASONS_SHOWN]:
            if outcome == Outcome.OUTSIDE:
                lines.append(f"  {count:,} left out: {reason}")
            else:
                lines.append(f"  {count:,} {outcome}: {reason} - {'such as ' * (count > 1)}{example[:200]}")
        if rest := self.reasons[MOST_REASONS_SHOWN:]:
            lines.append(f"  {sum(each.urls for each in rest):,} for other reasons, which the report lists")
        lines += [f"  {line}" for line in (*self.notes, *self.results)]
        lines += [f"  open {self.to_open}"] if self.to_open else []
        return [harmless(line) for line in lines]


def summarize(store: Store, scope: Scope, *, cut_short: str = "") -> Summary:
    """`cut_short` says why the crawl stopped with work left, if it did."""
    outcomes = dict(store.db.execute("SELECT outcome, count(*) FROM latest GROUP BY 1").fetchall())
    reasons = [
        Reason(*row)
        for row in store.db.execute(
            """SELECT outcome, reason, count(*), min(url) FROM latest WHERE reason != ? GROUP BY 1, 2
               ORDER BY outcome != 'failed', outcome != 'skipped', 3 DESC, 2""",
            (NO_HTTPS,),
        )
    ]
    size = store.value("SELECT total(size) FROM latest JOIN pages ON url_id = id WHERE outcome = 'fetched'")
    changes = dict(store.db.execute("SELECT change, count(*) FROM latest WHERE change NOT NULL GROUP BY 1").fetchall())
    status, verdict = _verdict(store, scope, cut_short)
    is_whole = status is Exit.COMPLETE and not any(each.reason == PAGE_LIMIT for each in reasons)
    if status is Exit.COMPLETE and not is_whole:
        verdict = "complete, as far as max_pages"
    changes = {} if changes.keys() <= {"added"} else changes
    return Summary(
        store.meta("spider"), status, verdict, outcomes, int(size), reasons, changes, is_whole, _notes(store)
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
    if row := store.db.execute("SELECT referrer, url FROM latest WHERE reason = ?", (MOVED_AWAY,)).fetchone():
        return f"{row[0]} redirects to another site, {row[1]}. To crawl that, give it as start."
    row = store.db.execute("SELECT url, reason FROM latest WHERE reason NOT NULL ORDER BY NOT start, place").fetchone()
    if row and row[1].startswith(SPIDER_FAILED):
        return f"on the start page {row[0]}, {row[1]}"
    return f"no start page could be had. {row[0]}: {row[1]}" if row else "the spider made no request"


def _notes(store: Store) -> list[str]:
    noted = "SELECT count(*), note, min(url) FROM latest WHERE note NOT NULL AND outcome = 'fetched' GROUP BY note"
    notes = [f"{counted(n, 'page')}: {note} - {'such as ' * (n > 1)}{url}" for n, note, url in store.db.execute(noted)]
    sitemaps = "SELECT url, reason FROM urls WHERE variant = 'sitemap' AND run = (SELECT max(id) FROM runs)"
    notes += [f"sitemap {url}: {why}" for url, why in store.db.execute(f"{sitemaps} AND reason NOT NULL LIMIT 5")]
    bare = store.db.execute("SELECT url FROM latest WHERE reason = ? LIMIT 3", (NO_HTTPS,))
    notes += [f"{urls.split(url).host} has {NO_HTTPS}" for (url,) in bare]
    landings = "SELECT referrer, url FROM latest WHERE start AND referrer NOT NULL AND outcome = 'fetched' LIMIT 3"
    for start, landing in store.db.execute(landings):
        if traps.is_sign_in_page(landing):
            notes.append(f"{start} leads to a sign-in page; see the options login and cookies")
        elif urls.split(start).site != urls.split(landing).site:
            notes.append(f"{start} redirects to another site, {landing}")
    return notes


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _duration(seconds: float) -> str:
    minutes = int(seconds // 60)
    return f"{seconds:.1f} s" if minutes < 2 else f"{minutes} min" if minutes < 120 else f"{minutes / 60:.1f} h"
