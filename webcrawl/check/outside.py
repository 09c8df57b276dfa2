"""A plan under which links that leave the scope are asked for once, as assets are: no limit counts them."""

import re
from dataclasses import dataclass

from webcrawl.fetching.plan import Plan
from webcrawl.web.links import Follow
from webcrawl.web.rules import Offer, Rules
from webcrawl.web.scope import OTHER_FOLDER, OTHER_SITE


@dataclass
class OutsideRules(Rules):
    deny: tuple[re.Pattern[str], ...] = ()

    def recast(self, offer: Offer) -> Offer:
        # A tested link's redirect arrives as an asset's does.
        is_link = not offer.asset or (offer.follow is Follow.REDIRECT and self._leaves(offer.referrer or ""))
        if offer.start or not is_link or not self._leaves(offer.url):
            return offer
        is_denied = any(pattern.search(offer.url) for pattern in self.deny)
        return offer if is_denied else offer._replace(asset=True, only_tested=True)

    def _leaves(self, url: str) -> bool:
        return self.scope.page_verdict(url, needs_allow=False) in (OTHER_SITE, OTHER_FOLDER)


class OutsidePlan(Plan):
    def rules(self) -> Rules:
        return OutsideRules(**vars(super().rules()), deny=self.options.deny)
