"""The crawl plan for `external=yes`: out-of-scope links are fetched once, like assets, and count against no limit."""

import re
from dataclasses import dataclass

from webcrawl.crawl.plan import Plan
from webcrawl.web.links import Follow
from webcrawl.web.rules import Candidate, Rules
from webcrawl.web.scope import OTHER_FOLDER, OTHER_SITE


@dataclass
class OutsideRules(Rules):
    deny: tuple[re.Pattern[str], ...] = ()

    def recast(self, candidate: Candidate) -> Candidate:
        # Turn an out-of-scope link, or a redirect from one, into an asset that is only tested.
        is_link = not candidate.asset or (
            candidate.follow is Follow.REDIRECT and self._leaves(candidate.referrer or "")
        )
        if candidate.start or not is_link or not self._leaves(candidate.url):
            return candidate
        is_denied = any(pattern.search(candidate.url) for pattern in self.deny)
        return candidate if is_denied else candidate._replace(asset=True, only_tested=True)

    def _leaves(self, url: str) -> bool:
        return self.scope.page_verdict(url, needs_allow=False) in (OTHER_SITE, OTHER_FOLDER)


class OutsidePlan(Plan):
    def rules(self) -> Rules:
        return OutsideRules(**vars(super().rules()), deny=self.options.deny)
