"""At the end of an update: decide which pages really changed, and keep that as the crawl's news."""

import json
from collections.abc import Iterator

from webcrawl.changes.comparison import Comparison, PageChange, Passage
from webcrawl.changes.pairs import count_pages, pairs_since
from webcrawl.store.database import Store
from webcrawl.store.runs import Run, State

_NEWS_RUN = "run of the news"


def is_idle(store: Store, run: Run) -> bool:
    """Whether the run repeats the one before, and has asked the site about nothing, as none of it was due."""
    has_asked = "SELECT 1 FROM urls WHERE run = ? AND state = 2 AND (checked >= ? OR retry) LIMIT 1"
    repeats = "SELECT 1 FROM runs WHERE id = ? AND shape = ? AND recipe = ? AND status NOT NULL"
    marks = run.extent_mark, run.reading_mark
    return bool(store.value(repeats, run.id - 1, *marks)) and not store.value(has_asked, run.id, run.started)


def review(store: Store, run: Run) -> bool:
    """The recorder has compared bytes. Take back each change that no reader would see. This can be done again.

    Return whether there was anything to compare with.
    """
    db, pages_seen = store.db, count_pages(store, run.started)
    has_answers = store.value("SELECT 1 FROM latest WHERE checked >= ? LIMIT 1", run.started)
    if not has_answers or not store.value("SELECT 1 FROM history WHERE run < ? LIMIT 1", run.id):
        return False
    # A run that was never finished has given no news, so what it found belongs to this one's.
    finished = store.value("SELECT max(id) FROM runs WHERE id < ? AND state != ?", run.id, State.UNFINISHED)
    comparison = Comparison(db)
    for old, new in pairs_since(store, finished or run.id - 1):
        comparison.add(old, new)
    comparison.settle(pages_seen, run=run.id)
    for url_id, old_id, is_noise in comparison.unchanged():
        marking = "UPDATE history SET is_noise = ? WHERE url_id IN (?, ?) AND run = ?"
        db.execute(marking, (is_noise, url_id, old_id, run.id))
        db.execute("UPDATE urls SET change = NULL WHERE id = ?", (old_id,))  # it may be an address with an old token
        db.execute(
            """UPDATE urls SET change = 'unchanged', interval = iif(interval IS NULL, NULL, coalesce(
                   (SELECT calm_interval FROM history WHERE url_id = id AND history.run = urls.run), interval))
               WHERE id = ?""",
            (url_id,),
        )
    db.execute("DELETE FROM news")
    for page in comparison.changes():
        db.execute("INSERT INTO news VALUES (NULL, ?, ?, ?)", (page.url_id, page.change, json.dumps(page.passages)))
        if page.change == "changed":  # a review of a part of this run may have found otherwise
            db.execute("UPDATE history SET is_noise = 0 WHERE url_id = ? AND run = ?", (page.url_id, run.id))
            db.execute("UPDATE urls SET change = 'changed' WHERE id = ? AND change = 'unchanged'", (page.url_id,))
    store.set_meta(_NEWS_RUN, run.id)
    return True


def run_of_news(store: Store) -> int | None:
    run: int | None = store.meta(_NEWS_RUN)
    return run


def stored_news(store: Store) -> Iterator[PageChange]:
    """What the last update that fetched anything found."""
    query = "SELECT id, url, news.change, passages FROM news JOIN urls ON id = url_id ORDER BY position"
    for url_id, url, change, passages in store.db.execute(query):
        yield PageChange(url_id, url, change, list(map(Passage._make, json.loads(passages))))
