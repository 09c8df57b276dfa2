"""Whether a link is followed: scope, limits and traps together."""

from dataclasses import dataclass, field
from typing import NamedTuple

from webcrawl.web import actions, calendars, media, traps, urls
from webcrawl.web.links import Follow
from webcrawl.web.reasons import Cause, Outcome, Reason
from webcrawl.web.scope import OTHER_FOLDER, OTHER_SITE, Scope, same_site

MAX_HOPS = 20
LIMITS = frozenset({"depth", "scope", "allow"})

PAGE_LIMIT = Reason(Cause.PAGE_LIMIT, "beyond max_pages")
DEPTH_LIMIT = Reason(Cause.DEPTH_LIMIT, "deeper than depth")
MOVED_AWAY = Reason(Cause.MOVED_AWAY, "a start URL redirects here, to another site")
LOCAL_FILE = Reason(Cause.PRIVATE_ADDRESS, "a local file, to which no page on the web may lead")


def too_many_hops(most: int) -> Reason:
    return Reason(Cause.REDIRECTS, f"more than {most} redirects or nested assets in a row")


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
    is_special: bool = False  # its request has a callback or a body of its own, and is no mere link
    streak: int = 0
    look_alikes: int = 0
    destination: str | None = None
    policy: str | None = None
    initiator: str | None = None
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
    follows_downloads: bool = False  # a redirect may leave the scope, in case it ends at a file
    bare_starts: set[str] = field(default_factory=set)
    # Those of LIMITS that someone has chosen. A default does not hold back what a spider's code asks for by name.
    limits_on_requests: frozenset[str] = LIMITS
    max_hops: int = MAX_HOPS
    max_url_length: int = traps.MAX_URL_LENGTH
    this_year: int = 0

    def recast(self, offer: Offer) -> Offer:
        """The offer as it is to be judged and taken. A spider's own rules may give it another role."""
        return offer

    def judge(self, offer: Offer) -> Refusal | None:
        if offer.hops > (self.max_hops if offer.follow is Follow.REDIRECT else MAX_HOPS):
            return Refusal(Outcome.FAILED, too_many_hops(offer.hops - 1))
        if offer.url.startswith("file:") and not (offer.referrer or "file:").startswith("file:"):
            return Refusal(Outcome.SKIPPED, LOCAL_FILE)
        if reason := self._outside(offer):
            return Refusal(Outcome.OUTSIDE, reason)
        if len(offer.url) > self.max_url_length and not offer.url.startswith("data:"):
            return Refusal(
                Outcome.SKIPPED, Reason(Cause.TOO_LARGE, f"a URL of more than {self.max_url_length} characters")
            )
        if self.skip_traps and not offer.start and (reason := self._trap(offer)):
            return Refusal(Outcome.SKIPPED, reason)
        return None

    def _outside(self, offer: Offer) -> Reason | None:
        if offer.start:
            stays = not offer.referrer or self.scope.has_host(offer.url) or same_site(offer.url, offer.referrer)
            return None if stays or self.starts_may_move else MOVED_AWAY
        if offer.asset:
            return None if offer.only_tested else self.scope.asset_verdict(offer.url)
        limits = self.limits_on_requests if offer.own_request else LIMITS
        needs_allow = offer.follow in (Follow.PAGE, Follow.LISTED, Follow.ACTION) and "allow" in limits
        reason = self.scope.page_verdict(offer.url, needs_allow=needs_allow)
        if reason in (OTHER_SITE, OTHER_FOLDER) and self._may_be_download(offer):
            return self.scope.asset_verdict(offer.url) or self.scope.pattern_verdict(offer.url, needs_allow=False)
        if reason and not (reason.cause is Cause.OTHER_SITE and offer.is_special and "scope" not in limits):
            return reason
        return DEPTH_LIMIT if self.depth is not None and offer.depth > self.depth and "depth" in limits else None

    def _may_be_download(self, offer: Offer) -> bool:
        """Only the answer can tell, unless the address is plainly a page's and the link did not name a file."""
        if not self.follows_downloads or offer.follow is not Follow.REDIRECT or offer.own_request:
            return False
        source, target = urls.split(offer.referrer or ""), urls.split(offer.url)
        is_page = (target.path.endswith("/") and not target.query) or media.type_by_name(target.path) in media.HTML
        return not is_page or media.type_by_name(source.path) not in ("", *media.HTML)

    def _trap(self, offer: Offer) -> Reason | None:
        # What a spider's code asks for by name is not second-guessed, unless it can have no end.
        if offer.own_request:
            return traps.endless_reason(offer.url)
        if reason := traps.trap_reason(offer.url, offer.text, signed_in=self.signed_in):
            return reason
        if offer.asset and not offer.only_tested:
            return None
        if offer.follow is Follow.ACTION or actions.changes_something(offer.url, offer.text):
            return actions.REASON
        if offer.asset or offer.follow is Follow.REDIRECT:
            return None
        if traps.without_noise(offer.url) != offer.url:
            return traps.NOISE
        if calendars.is_exhausted(
            offer.url, streak=offer.streak, look_alikes=offer.look_alikes, this_year=self.this_year
        ):
            return calendars.REASON
        return None
