"""A run is one pass over a site, however many commands it takes to finish."""

import json
import time
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from webcrawl.items import HELD, SHARED
from webcrawl.store.database import Store
from webcrawl.web.reasons import Cause, Reason

# Soon after a run ends with failures, the same command retries just those. Later it is an update that is wanted.
RETRY_WINDOW = 3600.0
UNLINKED = Reason(Cause.UNLINKED, "no longer linked from the site")


class State(StrEnum):
    UNFINISHED = "unfinished"
    FAILING = "failing"  # nothing is pending, but some pages may yet succeed
    FAILED = "failed"  # no start page could be had
    COMPLETE = "complete"


@dataclass(frozen=True)
class Run:
    id: int
    started: float
    ended: float | None
    state: State
    continued: int
    extent_mark: str  # equal for runs that were asked to cover the same ground
    reading_mark: str  # equal for runs that read a page in the same way
    invocation: dict[str, Any]


def last_run(store: Store) -> Run | None:
    row = store.db.execute("SELECT * FROM runs ORDER BY id DESC LIMIT 1").fetchone()
    if not row:
        return None
    timing = row["id"], row["started"], row["ended"], State(row["state"]), row["continued"]
    return Run(*timing, row["shape"], row["recipe"], json.loads(row["invocation"]))


def begin_run(
    store: Store,
    extent_mark: str,
    reading_mark: str,
    invocation: dict[str, Any],
    *,
    scheduled: bool,
    reopens: bool = False,
) -> tuple[Run, bool]:
    """The run to work on, and whether it is an earlier one resumed."""
    last, now = last_run(store), time.time()
    marks = extent_mark, reading_mark
    is_open = last is not None and (_is_open(store, last, now, scheduled) or (reopens and last.state is State.COMPLETE))
    resumes = last is not None and (last.extent_mark, last.reading_mark) == marks and is_open
    if last and resumes:
        store.db.execute(
            "UPDATE runs SET state = ?, continued = continued + ?, invocation = ? WHERE id = ?",
            (State.UNFINISHED, last.state is State.FAILING, json.dumps(invocation), last.id),
        )
        store.db.execute("UPDATE urls SET state = 1 WHERE run = ? AND state = 2 AND retry", (last.id,))
        _back_up_from_held_requests(store, last.id)
    else:
        store.db.execute("UPDATE urls SET state = 0, interval = NULL WHERE state = 1")
        if last and last.reading_mark != reading_mark:  # or a plain link would pass for a request, which has no limits
            store.db.execute("UPDATE urls SET request = NULL WHERE request NOT NULL")
        store.db.execute(
            "INSERT INTO runs (started, state, shape, recipe, invocation) VALUES (?, ?, ?, ?, ?)",
            (now, State.UNFINISHED, *marks, json.dumps(invocation)),
        )
    store.commit()
    run = last_run(store)
    assert run
    return run, resumes


def is_update(store: Store, run: Run) -> bool:
    """Whether an earlier run covered the same ground."""
    return bool(store.value("SELECT 1 FROM runs WHERE shape = ? AND id != ?", run.extent_mark, run.id))


def last_activity(store: Store) -> float:
    """When a page last ended."""
    return float(store.value("SELECT max(checked) FROM urls") or 0)


def end_run(store: Store, run: Run, state: State) -> None:
    store.db.execute("UPDATE runs SET state = ?, ended = ? WHERE id = ?", (state, time.time(), run.id))
    store.commit()


def _is_open(store: Store, run: Run, now: float, scheduled: bool) -> bool:
    if run.state is State.FAILING:
        has_retries = store.value("SELECT 1 FROM urls WHERE run = ? AND state = 2 AND retry", run.id)
        return bool(has_retries) and not scheduled and not run.continued and now - (run.ended or 0) < RETRY_WINDOW
    return run.state is State.UNFINISHED


def _back_up_from_held_requests(store: Store, run: int) -> None:
    """Requests that only memory kept are lost, so the pages that made them are asked for again."""
    lost = "SELECT id FROM urls WHERE state = 1 AND request IN (:held, :shared)"
    makers = f"SELECT source FROM links WHERE target IN ({lost})"
    parameters = {"held": HELD, "shared": SHARED, "run": run}
    while ids := [row[0] for row in store.db.execute(lost, parameters)]:
        store.db.execute(f"UPDATE urls SET state = 1 WHERE run = :run AND state = 2 AND id IN ({makers})", parameters)
        store.db.executemany("UPDATE urls SET run = 0, state = 0, interval = NULL WHERE id = ?", zip(ids))
        # Requests that share an object are all made again, or it would lack what the finished ones put in it.
        store.db.execute(
            """UPDATE urls SET state = 1 WHERE run = :run AND state = 2 AND request = :shared AND id IN (
                   SELECT target FROM links JOIN urls AS maker ON maker.id = source
                   WHERE maker.state = 1 OR maker.run = 0 AND maker.request = :shared)""",
            parameters,
        )


def mark_unlinked(store: Store, run: Run) -> int:
    """After a complete run: what a run over the same ground once reached, and this one did not, is gone."""
    unlinked = store.db.execute(
        """UPDATE urls SET run = :run, state = 2, gone = 1, start = 0, retry = 0, note = NULL, status = NULL,
               outcome = 'skipped', reason = :reason, cause = :cause, change = 'removed'
           WHERE run != :run AND version NOT NULL AND NOT gone AND run IN (SELECT id FROM runs WHERE shape = :mark)""",
        {"run": run.id, "mark": run.extent_mark, "reason": UNLINKED.words, "cause": UNLINKED.cause},
    )
    store.db.execute(
        "INSERT OR IGNORE INTO history SELECT id, run, ?, change FROM urls WHERE run = ? AND change = 'removed'",
        (time.time(), run.id),
    )
    return unlinked.rowcount
