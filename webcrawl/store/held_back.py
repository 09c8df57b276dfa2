"""Faceted URLs that are held back until all else is fetched, then tried for as long as they show new content.

web/combinations.py decides which URLs these are. They are stored as skipped, so a resumed run finds them.
"""

from collections import Counter
from dataclasses import dataclass, field

from webcrawl.reading.novelty import Content, Novelty, content_of
from webcrawl.store import pages
from webcrawl.store.database import Store
from webcrawl.web import combinations, media
from webcrawl.web.combinations import Allowance, choices_in
from webcrawl.web.reasons import Cause, Reason

NOT_HELD = 20  # this many of each family are never held, so a small site is crawled in the usual order
MOST_READ_TO_COMPARE = 500
MOST_READ_IN_A_ROUND = 100

_TABLES = (
    "known_choices (family TEXT, choice TEXT, PRIMARY KEY (family, choice)) WITHOUT ROWID",
    """held (family TEXT, url TEXT, page TEXT, turns_page INTEGER, is_tried INTEGER DEFAULT 0,
             PRIMARY KEY (family, url)) WITHOUT ROWID""",
)
_LINKS_OF = "(SELECT max(position) FROM links WHERE source = {})"


@dataclass
class _Trial:
    allowance: Allowance
    novelty: Novelty | None = None
    tried: list[str] = field(default_factory=list)  # the URLs of the last round, not yet judged


class HeldBack:
    def __init__(self, store: Store, run_id: int) -> None:
        self._store, self._db, self._run_id = store, store.db, run_id
        self._let_through: Counter[str] = Counter()
        self._trials: dict[str, _Trial] = {}
        self._open: set[str] = set()  # the families that may have more to try
        for table in _TABLES:
            self._db.execute(f"CREATE TEMP TABLE IF NOT EXISTS {table}")
        earlier = "SELECT url, referrer FROM urls WHERE cause = ? AND run = ?"
        for url, page in self._db.execute(earlier, (Cause.COMBINATION, run_id)).fetchall():
            self._hold(url, page, turns_page=False)

    def reason_to_wait(self, url: str, text: str, page: str) -> Reason | None:
        """Return why a link on `page` is held back, or None to fetch it now."""
        if combinations.names_a_file(url) or not (choices := choices_in(url)).made:
            return None
        known = [(choices.family, choice) for choice in choices.made]
        if record := combinations.record_in(url):
            known.append((choices.family, record))  # other records say nothing about this one
        is_new = self._db.executemany("INSERT OR IGNORE INTO known_choices VALUES (?, ?)", known).rowcount > 0
        grows = combinations.grows(url, page)
        if not grows and (is_new or choices.size < 2 or not combinations.is_variation(url, page)):
            return None
        turns_page = combinations.turns_page(url, page, says_next=_says_next(text))
        # always follow an ordinary listing's pager, or entries on later pages could be lost
        if turns_page and not self._is_on_trial(page):
            return None
        if self._let_through[choices.family] < NOT_HELD:
            self._let_through[choices.family] += 1
            return None
        self._hold(url, page, turns_page=turns_page)
        return combinations.GROWING if grows else combinations.COMBINED

    def _is_on_trial(self, url: str) -> bool:
        query = "SELECT is_tried FROM held WHERE family = ? AND url = ?"
        return bool(self._store.value(query, choices_in(url).family, url))

    def _hold(self, url: str, page: str, *, turns_page: bool) -> None:
        family = choices_in(url).family
        self._db.execute(
            """INSERT INTO held VALUES (?, ?, ?, ?, 0)
               ON CONFLICT DO UPDATE SET page = excluded.page, turns_page = 1 WHERE excluded.turns_page""",
            (family, url, page, turns_page),
        )
        self._open.add(family)

    def next_round(self) -> list[str]:
        """The URLs to fetch, now that nothing is pending."""
        chosen = {family: self._choose(family) for family in sorted(self._open)}
        self._open = {family for family, urls in chosen.items() if urls}
        return [url for urls in chosen.values() for url in urls]

    def _choose(self, family: str) -> list[str]:
        # Choose a family's next URLs. Links from the fullest pages come first, as those most likely omit entries.
        waiting = self._db.execute(
            f"""SELECT held.url, page, turns_page FROM held
                CROSS JOIN urls ON urls.url = held.url AND urls.variant = '' AND urls.cause = ?
                LEFT JOIN urls AS source ON source.url = page AND source.variant = ''
                WHERE family = ? ORDER BY {_LINKS_OF.format("source.id")} DESC, urls.depth, held.url""",
            (Cause.COMBINATION, family),
        ).fetchall()
        if not waiting:
            return []
        trial = self._trials.setdefault(family, _Trial(Allowance(family)))
        yielding = self._judge(family, trial)
        further_pages = [url for url, page, turns_page in waiting if turns_page and page in yielding]
        trial.tried = trial.allowance.spend(
            (url, page) for url, page, turns in waiting if not (turns and page in yielding)
        )
        marking = "UPDATE held SET is_tried = 1 WHERE family = ? AND url = ?"
        self._db.executemany(marking, ((family, url) for url in trial.tried))
        return further_pages + trial.tried

    def _judge(self, family: str, trial: _Trial) -> set[str]:
        """Reward and return the last round's URLs that showed new content. A large round is sampled."""
        if not trial.tried:
            return set()
        if not trial.novelty:
            trial.novelty = self._seen_before(family, set(trial.tried))
        step = 1 + len(trial.tried) // MOST_READ_IN_A_ROUND
        contents = {url: content for url in trial.tried[::step] if (content := self._content(url))}
        verdicts = trial.novelty.judge(list(contents.values()))
        yielding = {url for url, is_news in zip(contents, verdicts, strict=True) if is_news}
        for url in yielding:
            trial.allowance.reward(url, step)
        return yielding

    def _seen_before(self, family: str, tried: set[str]) -> Novelty:
        rows = self._db.execute(
            f"""SELECT url FROM urls WHERE url >= :family AND url < :family || '@' AND variant = '' AND run = :run
                AND outcome = 'fetched' ORDER BY {_LINKS_OF.format("urls.id")} DESC, url LIMIT :most""",
            {"family": family, "run": self._run_id, "most": MOST_READ_TO_COMPARE + len(tried)},
        )
        novelty = Novelty()
        for (url,) in rows.fetchall():
            if url not in tried and (content := self._content(url)):
                novelty.learn(content)
        return novelty

    def _content(self, url: str) -> Content | None:
        """Return the hashes of a URL's content, or None if it was not fetched."""
        if not (stored := pages.fetched_at(self._store, url)):
            return None
        page = pages.read(self._store, stored) if stored.content_type in media.HTML else None
        return content_of(page) if page else Content(hash(stored.digest or stored.url))


def _says_next(text: str) -> bool:
    from webcrawl.reading import vocabulary  # slow to import, and few crawls come this far

    return bool(vocabulary.NEXT.search(text.lower()))
