"""Where each URL of the latest run leads once redirects are followed, and whether a link to it is broken."""

import json
import sqlite3
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from webcrawl.check import anchors
from webcrawl.store.database import Store
from webcrawl.web.reasons import Cause, about_the_host
from webcrawl.web.rules import MAX_HOPS
from webcrawl.web.scope import Scope

# These answers are about who is asking, or how often, and not about the URL.
_NOT_FOR_US = (401, 407, 429, 999)
_NOT_ASKED = (Cause.LONG_PAUSE, Cause.HOST_REFUSES)
_HOST_IS_DOWN = (Cause.HOST_DOWN, Cause.NO_ROBOTS_FILE)


class Ending(NamedTuple):
    id: int
    url: str
    outcome: str
    status: int | None
    reason: str | None
    cause: str | None
    retry: bool
    redirect: int | None
    fragment: str


class Destinations:
    def __init__(self, store: Store, scope: Scope) -> None:
        self._store, self._scope = store, scope
        rows: Iterator[sqlite3.Row] = store.db.execute(
            """SELECT id, url, outcome, iif(state = 2, status, NULL), reason, cause, retry,
                      iif(outcome = 'redirected' OR outcome = 'skipped' AND state = 0, redirect, NULL), fragment
               FROM latest WHERE outcome != 'outside'"""
        )
        self.endings = {row["id"]: Ending(*row) for row in rows}
        self._by_url = {ending.url: ending for ending in self.endings.values()}
        self._anchors = lru_cache(maxsize=1024)(self._read_anchors)

    def landing(self, ending: Ending) -> Ending:
        return list(self._hops(ending))[-1]

    def fault(self, ending: Ending) -> str | None:
        """Why a link to this URL is broken, if it is."""
        last = self.landing(ending)
        if last.outcome != "failed" or self.is_in_doubt(last):
            return None
        reason = about_the_host(last.reason or "")
        return reason if last is ending else f"redirects to {last.url}: {reason}"

    def is_in_doubt(self, ending: Ending) -> bool:
        """Whether a URL failed in a way that does not show it to be broken."""
        if ending.outcome != "failed":
            return False
        status = ending.status or 0
        if status in _NOT_FOR_US or ending.cause in _NOT_ASKED:
            return True
        if self._scope.has_host(ending.url):
            # A site that goes down in mid-check has no more broken links than before.
            return 200 <= status < 300 or ending.cause in _HOST_IS_DOWN
        return status == 403  # the usual answer of a site that keeps out robots

    def lacks(self, url: str, fragment: str) -> bool:
        """Whether the page at `url` is known to have no such anchor."""
        hops = list(self._hops(self._by_url[url])) if url in self._by_url else []
        if not hops or hops[-1].outcome != "fetched" or any(hop.fragment for hop in hops):
            return False  # a redirect's own fragment replaces the link's
        names = self._anchors(hops[-1].id)
        return names is not None and not anchors.is_found(fragment, names)

    def _hops(self, ending: Ending) -> Iterator[Ending]:
        for _ in range(MAX_HOPS + 2):
            yield ending
            if ending.redirect not in self.endings:
                return
            ending = self.endings[ending.redirect]

    def _read_anchors(self, url_id: int) -> frozenset[str] | None:
        names = json.loads(self._store.value("SELECT facts FROM pages WHERE url_id = ?", url_id) or "{}").get("anchors")
        return None if names is None else frozenset(names)
