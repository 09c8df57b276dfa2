"""Whether a link is followed: scope, limits and traps together."""

from dataclasses import dataclass, field
from typing import NamedTuple

from webcrawl.web import calendars, traps
from webcrawl.web.links import Follow
from webcrawl.web.reasons import Cause, Outcome, Reason
from webcrawl.web.scope import Scope, same_site

MAX_HOPS = 20

PAGE_LIMIT = Reason(Cause.PAGE_LIMIT, "beyond max_pages")
DEPTH_LIMIT = Reason(Cause.DEPTH_LIMIT, "deeper than depth")
MOVED_AWAY = Reason(Cause.MOVED_AWAY, "a start URL redirects here, to another site")
TOO_MANY_HOPS = Reason(Cause.REDIRECTS, f"more than {MAX_HOPS} redirects or nested assets in a row")
_LONG_URL = Reason(Cause.TOO_LARGE, f"a URL of more than {traps.MAX_URL_LENGTH} characters")


class Offer(NamedTuple):
    """A link, with what its target would inherit from the page that holds it."""

    url: str
    text: str
    follow: Follow
    referrer: str | None
    depth: int
    hops: int = 0
    place: int = 0
    start: bool = False
    asset: bool = False
    own_request: bool = False
    streak: int = 0
    look_alikes: int = 0
    only_tested: bool = False  # beyond the scope, and asked for just to see that it is there


class Refusal(NamedTuple):
    outcome: Outcome
    reason: Reason


@dataclass
class Rules:
    scope: Scope
    depth: int | None = None
    max_pages: int | None = None
    skip_traps: bool = True
    signed_in: bool = False
    starts_may_move: bool = False  # a start URL is followed to another site
    bare_starts: set[str] = field(default_factory=set)
    this_year: int = 0

    def recast(self, offer: Offer) -> Offer:
        """The offer as it is to be judged and taken. A spider's own rules may give it another role."""
        return offer

    def judge(self, offer: Offer) -> Refusal | None:
        if offer.hops > MAX_HOPS:
            return Refusal(Outcome.FAILED, TOO_MANY_HOPS)
        if reason := self._outside(offer):
            return Refusal(Outcome.OUTSIDE, reason)
        if len(offer.url) > traps.MAX_URL_LENGTH:
            return Refusal(Outcome.SKIPPED, _LONG_URL)
        if self.skip_traps and not offer.start and (reason := self._trap(offer)):
            return Refusal(Outcome.SKIPPED, reason)
        return None

    def _outside(self, offer: Offer) -> Reason | None:
        if offer.start:
            stays = not offer.referrer or self.scope.has_host(offer.url) or same_site(offer.url, offer.referrer)
            return None if stays or self.starts_may_move else MOVED_AWAY
        if offer.asset:
            return None if offer.only_tested else self.scope.asset_verdict(offer.url)
        if reason := self.scope.page_verdict(offer.url, needs_allow=offer.follow in (Follow.PAGE, Follow.LISTED)):
            return reason
        return DEPTH_LIMIT if self.depth is not None and offer.depth > self.depth else None

    def _trap(self, offer: Offer) -> Reason | None:
        # What a spider's code asks for by name is not second-guessed, unless it can have no end.
        if offer.own_request:
            return traps.endless_reason(offer.url)
        if reason := traps.trap_reason(offer.url, offer.text, signed_in=self.signed_in):
            return reason
        if offer.asset or offer.follow is Follow.REDIRECT:
            return None
        if traps.without_noise(offer.url) != offer.url:
            return traps.NOISE
        if calendars.is_exhausted(
            offer.url, streak=offer.streak, look_alikes=offer.look_alikes, this_year=self.this_year
        ):
            return calendars.REASON
        return None
