"""Check a site, or local files, for unbalanced tags and broken links, and count what each page can reach."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from scrapy.http import Response
from scrapy.settings import BaseSettings

from webcrawl import values
from webcrawl.check.outside import OutsidePlan
from webcrawl.errors import Exit, OptionError
from webcrawl.exports.feeds import STANDARD_OUTPUT
from webcrawl.extensions.progress import QUIET_SETTING
from webcrawl.fetching.meta import SOURCE, Keep
from webcrawl.fetching.plan import Plan, plan_of, rules_of
from webcrawl.items import Job
from webcrawl.middlewares.probe import ProbeMiddleware, is_probed
from webcrawl.options import CONTENT, EXTENT, Options, option
from webcrawl.reading.page import Page
from webcrawl.reading.references.markup import Role
from webcrawl.spiders.base import BaseSpider
from webcrawl.starts import local_path
from webcrawl.store.database import FILE_NAME, Store
from webcrawl.store.listing import ItemSource
from webcrawl.summary import Summary
from webcrawl.web import media
from webcrawl.web.links import Follow


@dataclass(frozen=True, kw_only=True)
class CheckOptions(Options):
    external: bool = option("no", values.boolean, "Also test the links that leave the scope, once each.", EXTENT)
    strict: bool = option(
        "no",
        values.boolean,
        "Demand the end tags that HTML lets authors omit, and follow no links of unbalanced pages.",
        CONTENT,
    )


class CheckSpider(BaseSpider):
    """Check tags, links and reach, on a site or in local files, folders and globs."""

    name = "check"
    options_class = CheckOptions
    options: CheckOptions
    reads_local_files = True
    follows = {**BaseSpider.follows, Role.ASSET: Follow.ASSET}

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        # After the retry middleware, so that a HEAD which fails is not itself tried again.
        settings.setdefault_in_component_priority_dict("DOWNLOADER_MIDDLEWARES", ProbeMiddleware, 555)

    def make_plan(self) -> Plan:
        plan, options = super().make_plan(), self.options
        for url in [url for url in plan.starts.urls if plan.starts.folders and _is_our_report(url)]:
            del plan.starts.urls[url]
        if plan.starts.folders and not plan.starts.urls:
            raise OptionError(
                f"start: {plan.starts.folders[0]} holds a crawl with no saved pages; only mirror saves them"
            )
        is_local = all(url.startswith("file:") for url in plan.starts.urls)
        if is_local and not options.external and "assets" not in options.given:
            plan.options = replace(options, assets="scope")  # checking files needs no network
        plan.items, plan.columns = ItemSource.RESULTS, ("url", "balanced", "reachable", "problems")
        plan.keep = Keep.ALL if options.warc else Keep.TEXT
        plan.method += plan.extent_mark  # the scope decides what is made of a page
        return OutsidePlan(**vars(plan)) if options.external else plan

    def parse(self, response: Response, **kwargs: Any) -> Iterable[Any]:
        visit = self.visit_of(response)
        if visit.download and is_probed(visit.job, rules_of(self.crawler).scope):
            visit.download = replace(
                visit.download, body=None, digest=None, note=None
            )  # that it answers is all that counts
        return super().parse(response, **kwargs)

    def read(self, page: Page, response: Response) -> None:
        from webcrawl.check.inspection import inspect_page, inspect_target

        visit = self.visit_of(response)
        if page.media_type not in media.HTML:
            return
        source = self.page_of(response.meta.get(SOURCE, response))
        if not self._is_checked(visit.job):
            visit.amend(facts=inspect_target(source, page), links=())
            return
        visit.amend(facts=(facts := inspect_page(source, page, strict=self.options.strict)))
        if self.options.strict and facts["tags"]:
            visit.amend(
                links=[link._replace(follow=Follow.NO) if link.kind == "link" else link for link in visit.links]
            )

    def _is_checked(self, job: Job) -> bool:
        """Other pages are read only for their anchors."""
        if job.start:
            return True
        if job.url.startswith("file:"):
            return any(map(local_path(job.url).is_relative_to, plan_of(self.crawler).starts.folders))
        return not (job.asset and rules_of(self.crawler).scope.page_verdict(job.url, needs_allow=False))

    def finish_crawl(self, store: Store, summary: Summary) -> None:
        from webcrawl.check.problems import page_table, print_problems
        from webcrawl.check.verdict import conclude_check

        conclude_check(
            store, summary, rules_of(self.crawler).scope, plan_of(self.crawler).starts, strict=self.options.strict
        )
        if summary.status is Exit.FAILED:
            return
        items_go_to_stdout = STANDARD_OUTPUT in self.settings.getdict("FEEDS")
        print_problems(store, sys.stderr if items_go_to_stdout else sys.stdout)
        if not self.settings.getbool(QUIET_SETTING):
            print(*page_table(store), sep="\n", file=sys.stderr)


def _is_our_report(url: str) -> bool:
    return url.startswith("file:") and url.endswith("/report.html") and local_path(url).with_name(FILE_NAME).is_file()
