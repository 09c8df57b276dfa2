"""Write down what each visit came to: its ending, body, links, items, and how it differs from last time."""

import json
import sqlite3
import time
from collections import Counter

from webcrawl.items import HELD, Visit
from webcrawl.store import previous
from webcrawl.store.bodies import digest_of
from webcrawl.store.database import Store
from webcrawl.store.frontier import Frontier
from webcrawl.web import schedule
from webcrawl.web.links import Link
from webcrawl.web.pacing import KEEPS_REFUSING
from webcrawl.web.reasons import Cause, Outcome, Reason
from webcrawl.web.rules import MAX_HOPS

GONE_STATUSES = (404, 410)
REDIRECT_LOOP = Reason(Cause.REDIRECTS, "a redirect loop")
NO_HTTPS = Reason(Cause.NO_HTTPS, "no https, so http was tried")


class Recorder:
    def __init__(self, store: Store, frontier: Frontier) -> None:
        self._store, self._db, self._frontier, self._run = store, store.db, frontier, frontier.run
        self._loops_retried: set[int] = set()
        self.outcomes: Counter[Outcome] = Counter()
        self.bytes = 0

    def record(self, visit: Visit) -> None:
        """A page, its links, the URLs that it makes pending and its ending join the same transaction."""
        row = self._db.execute("SELECT * FROM urls WHERE id = ?", (visit.job.id,)).fetchone()
        if self._is_bare_start_without_https(visit):
            self._try_http(visit)
            return
        is_good = visit.outcome in (Outcome.FETCHED, Outcome.REDIRECTED)
        if is_good and not visit.unchanged:
            self._keep(visit, row)
        elif visit.links:  # from a spider's errback, or a callback that failed part of the way
            self._frontier.set_links(visit.job.id, visit.links)
        if (is_good and not visit.unchanged) or visit.items:
            self._keep_items(visit)
        self._end(visit, row)
        if visit.outcome is Outcome.REDIRECTED:
            self._mend_redirect_loop(visit.job.id)
        # Pages that a spider fails on count toward max_pages, or a mistake in its code would lift the limit.
        was_had = visit.outcome is Outcome.FETCHED or (
            visit.reason is not None and visit.reason.cause is Cause.SPIDER_FAILED
        )
        self._frontier.pages += was_had and not row["asset"]
        # A page that cannot be had for now still leads where it led before, or what is behind it would seem gone.
        if is_good or visit.links or not (row["gone"] or visit.status in GONE_STATUSES):
            self._frontier.spread_from(visit.job.id)
        self._frontier.pending -= 1
        self.outcomes[visit.outcome] += 1
        self.bytes += visit.size or 0

    def _is_bare_start_without_https(self, visit: Visit) -> bool:
        unanswered = visit.outcome is Outcome.FAILED and visit.status is None
        return unanswered and visit.job.url in self._frontier.rules.bare_starts

    def _try_http(self, visit: Visit) -> None:
        self._frontier.leave_out(visit.job, NO_HTTPS)
        self._db.execute("UPDATE urls SET start = 0 WHERE id = ?", (visit.job.id,))
        self._frontier.rules.bare_starts.discard(visit.job.url)
        self._frontier.seed([Link(visit.job.url.replace("https", "http", 1))])

    def _keep(self, visit: Visit, row: sqlite3.Row) -> None:
        url_id, rendered = visit.job.id, None
        if visit.digest and visit.body is not None:
            self._store.bodies.put(visit.digest, visit.body)
        if visit.rendered is not None:
            self._store.bodies.put(rendered := digest_of(visit.rendered), visit.rendered)
        if row["path"]:
            previous.keep(self._store, url_id, rendered or visit.digest)
        self._db.execute(
            "REPLACE INTO pages VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)",
            (
                *(url_id, time.time(), self._run.recipe, visit.content_type, visit.charset, visit.size, visit.digest),
                *(rendered, visit.title, visit.canonical, visit.etag, visit.modified),
                *(visit.request_head, visit.response_head, None if visit.facts is None else json.dumps(visit.facts)),
            ),
        )
        self._db.execute(
            "UPDATE urls SET redirect = NULL, fragment = ?, note = ?, likeness = ?, streak = ? WHERE id = ?",
            (visit.fragment, visit.note, visit.likeness, self._streak(visit, row), url_id),
        )
        if visit.outcome is Outcome.REDIRECTED:
            self._frontier.set_redirect(url_id, visit.links[0])
        else:
            self._frontier.set_links(url_id, visit.links)

    def _keep_items(self, visit: Visit) -> None:
        self._db.execute("DELETE FROM items WHERE url_id = ?", (visit.job.id,))
        rows = [(visit.job.id, position, self._run.id, json.dumps(item)) for position, item in enumerate(visit.items)]
        self._db.executemany("INSERT INTO items VALUES (?, ?, ?, ?, NULL)", rows)

    def _streak(self, visit: Visit, row: sqlite3.Row) -> int:
        """How many dated pages in a row, up to this one, have looked like others."""
        if not visit.likeness or not self._frontier.look_alikes(visit.likeness):
            return 0
        return 1 + (self._store.value("SELECT streak FROM urls WHERE url = ? AND variant = ''", row["referrer"]) or 0)

    def _end(self, visit: Visit, row: sqlite3.Row) -> None:
        now = time.time()
        version, gone, change = _compare(visit, row)
        interval, checked = row["interval"], row["checked"]
        if not visit.retry:
            interval = schedule.next_interval(
                interval, now - (checked or now), changed=change not in ("unchanged", None)
            )
            checked = now
        if any(link.request == HELD for link in visit.links):
            interval = None  # its requests can only be had by asking for it again
        status = 200 if visit.unchanged else visit.status
        if status is None and visit.reason == KEEPS_REFUSING:  # it was not asked, so its last answer stands
            status = row["status"] if row["status"] == 503 else None
        self._db.execute(
            """UPDATE urls SET state = 2, outcome = ?, reason = ?, cause = ?, retry = ?, status = ?, version = ?,
                   gone = ?, change = ?, checked = ?, interval = ? WHERE id = ?""",
            (
                visit.outcome,
                visit.reason and visit.reason.words,
                visit.reason and visit.reason.cause,
                visit.retry,
                status,
                version,
                gone,
                change,
                checked,
                interval,
                row["id"],
            ),
        )
        if change not in ("unchanged", None):
            self._db.execute("REPLACE INTO history VALUES (?, ?, ?, ?)", (row["id"], self._run.id, now, change))

    def _mend_redirect_loop(self, url_id: int) -> None:
        """Sites send visitors round in a circle to set a cookie, so a loop gets one more lap before it has failed."""
        query = "SELECT redirect FROM urls WHERE id = ? AND run = ? AND state = 2 AND outcome = 'redirected'"
        chain = [url_id]
        while len(chain) <= MAX_HOPS and (following := self._store.value(query, chain[-1], self._run.id)):
            if following == url_id:
                again = chain[1 % len(chain)]
                if again not in self._loops_retried:
                    self._loops_retried.add(again)
                    self._frontier.ask_again(again)
                else:
                    failed = [(REDIRECT_LOOP.words, REDIRECT_LOOP.cause, each) for each in chain]
                    self._db.executemany(
                        "UPDATE urls SET outcome = 'failed', reason = ?, cause = ? WHERE id = ?", failed
                    )
                return
            chain.append(following)


def _compare(visit: Visit, row: sqlite3.Row) -> tuple[str | None, bool, str | None]:
    """A mark of the URL's content, whether it is gone, and its change against the last run."""
    existed = row["version"] is not None and not row["gone"]
    if visit.unchanged:
        return row["version"], False, row["change"] or "unchanged"
    if visit.outcome is Outcome.REDIRECTED:
        version = visit.links[0].url
    elif visit.outcome is Outcome.FETCHED:
        content = digest_of(visit.rendered) if visit.rendered else visit.digest
        version = content or f"{visit.size} {visit.etag} {visit.modified}"
    elif visit.status in GONE_STATUSES:
        return row["version"], True, "removed" if existed else None
    else:
        return row["version"], row["gone"], None
    # A URL that is asked for twice in one run keeps what the first answer showed.
    earlier = row["change"] if row["change"] in ("added", "changed") else None
    return (
        version,
        False,
        earlier or ("added" if not existed else "unchanged" if version == row["version"] else "changed"),
    )
