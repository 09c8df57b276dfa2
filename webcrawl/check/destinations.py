"""Where each URL of the latest run leads once redirects are followed, and whether a link to it is broken."""

from functools import lru_cache

from webcrawl.check import anchors
from webcrawl.store import outcomes, pages, redirects
from webcrawl.store.database import Store
from webcrawl.store.outcomes import UrlOutcome
from webcrawl.web.reasons import Cause, Outcome, about_the_host
from webcrawl.web.scope import Scope

# These answers are about who is asking, or how often, and not about the URL.
_NOT_FOR_US = (401, 407, 429, 999)
_NOT_ASKED = (Cause.LONG_PAUSE, Cause.HOST_REFUSES, Cause.BOT_CHECK)
_HOST_IS_DOWN = (Cause.HOST_DOWN, Cause.NO_ROBOTS_FILE)


class Destinations:
    def __init__(self, store: Store, scope: Scope) -> None:
        self._store, self._scope = store, scope
        self.outcomes = {each.id: each for each in outcomes.in_scope(store)}
        self._by_url = {each.url: each for each in self.outcomes.values()}
        self._anchors = lru_cache(maxsize=1024)(self._read_anchors)

    def landing(self, target: UrlOutcome) -> redirects.Landing:
        if target.redirect:
            return redirects.landing(self._store, target.id, latest_only=True)
        return redirects.Landing(target.id, target.url, "")

    def fault(self, target: UrlOutcome) -> str | None:
        """Why a link to this URL is broken, if it is."""
        last = self.outcomes.get(self.landing(target).id)
        if not last or last.outcome != Outcome.FAILED or self.is_in_doubt(last):
            return None
        reason = about_the_host(last.reason or "")
        return reason if last is target else f"redirects to {last.url}: {reason}"

    def is_in_doubt(self, target: UrlOutcome) -> bool:
        """Whether a URL failed in a way that does not show it to be broken."""
        if target.outcome != Outcome.FAILED:
            return False
        status = target.status or 0
        if status in _NOT_FOR_US or target.cause in _NOT_ASKED:
            return True
        if self._scope.has_host(target.url):
            # A site that goes down in mid-check has no more broken links than before.
            return 200 <= status < 300 or target.cause in _HOST_IS_DOWN
        return status == 403  # the usual answer of a site that keeps out robots

    def lacks(self, url: str, fragment: str) -> bool:
        """Whether the page at `url` is known to have no such anchor."""
        if url not in self._by_url:
            return False
        end = self.landing(self._by_url[url])
        last = self.outcomes.get(end.id)
        if not last or last.outcome != Outcome.FETCHED or end.fragment:  # a redirect's own fragment replaces the link's
            return False
        names = self._anchors(end.id)
        return names is not None and not anchors.is_found(fragment, names)

    def _read_anchors(self, url_id: int) -> frozenset[str] | None:
        names = (pages.facts(self._store, url_id) or {}).get("anchors")
        return None if names is None else frozenset(names)
