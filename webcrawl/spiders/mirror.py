"""Copy a site, so that it can be read from disk with the network off."""

from collections.abc import AsyncIterator, Iterable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from scrapy.crawler import Crawler
from scrapy.http import Response

from webcrawl import values
from webcrawl.errors import Exit, WebcrawlError
from webcrawl.fetching import meta
from webcrawl.fetching.control import control_of
from webcrawl.fetching.failures import StoppedError
from webcrawl.fetching.headers import header
from webcrawl.fetching.meta import Keep
from webcrawl.fetching.open_run import OpenRun, run_of
from webcrawl.fetching.per_crawler import PerCrawler
from webcrawl.fetching.plan import Plan, rules_of
from webcrawl.fetching.reading_pool import pool_of
from webcrawl.items import PAGE_COLUMNS, Visit
from webcrawl.mirror import variables
from webcrawl.mirror.conclusion import conclude_mirror
from webcrawl.mirror.examining import Examination, Examined
from webcrawl.mirror.guessing import Guesser
from webcrawl.mirror.options import MirrorOptions
from webcrawl.mirror.preparing import Preparation
from webcrawl.mirror.vanishing import loss_in
from webcrawl.reading.page import Page
from webcrawl.reading.references.markup import Role
from webcrawl.reading.result import NOFOLLOW, Reading
from webcrawl.spiders.follow import FollowSpider
from webcrawl.store import guesses, served
from webcrawl.store.database import Store
from webcrawl.store.pages import StoredPage
from webcrawl.summary import Summary
from webcrawl.web import media
from webcrawl.web.links import GUESS, Follow, Link
from webcrawl.words import counted

if TYPE_CHECKING:
    from webcrawl.verify.repairing import Repair

EMPTY_SHELL = "empty until scripts draw it, so blank from disk and its links unknown (render=auto saves what they draw)"


# Not properties of the spider: Scrapy reads all of those to name a feed, before the store may be opened.
@PerCrawler
def _guesser_of(crawler: Crawler) -> Guesser:
    run = run_of(crawler)
    return Guesser(rules_of(crawler).scope, run.store if run else None)


@PerCrawler
def _variables_of(crawler: Crawler) -> variables.Variables:
    run = run_of(crawler)
    return variables.Variables(run.store if run else None)


class MirrorSpider(FollowSpider):
    """Copy a site with its images, styles and scripts, to read offline."""

    name = "mirror"
    options_class = MirrorOptions
    options: MirrorOptions
    follows = {**FollowSpider.follows, **dict.fromkeys((Role.FRAME, Role.ASSET, Role.LIKELY_ASSET), Follow.ASSET)}
    exercises_pages = True  # when rendering, also fetch what "load more" and the search ask for
    needs_locations = True
    examined_in = Examination.__module__
    _repair: str | None = None  # from `webcrawl verify --repair`: how many pages to open, or 0 for all
    _was_stopped = False
    _repaired: "Repair | None" = None

    def make_plan(self) -> Plan:
        plan = replace(super().make_plan(), columns=(*PAGE_COLUMNS, "path"), keep=Keep.ALL, follows_downloads=True)
        return replace(plan, reopens=self._repair is not None)

    async def start(self) -> AsyncIterator[Any]:
        async for request in super().start():
            yield request
        if (run := run_of(self.crawler)) and (self.options.verify or self._repair is not None):
            await self._verify(run)

    async def _verify(self, run: OpenRun) -> None:
        """The crawl stays open for as long as `start` runs, so what is missing is fetched as all the rest was."""
        from webcrawl.mirror.serving.server import served_for_inspection
        from webcrawl.verify.findings import sample
        from webcrawl.verify.repairing import Repair, until_fetched

        control, store = control_of(self.crawler), run.store
        repair = Repair(self.crawler, run, partial(served_for_inspection, store.folder, repairs_since=run.run.started))
        try:
            with control.interruptible():
                await until_fetched(run.frontier)
                guesses.settle(store)
                if (saved := served.page_urls(store)) and (self.options.prune == values.FORCE or not loss_in(store)):
                    await repair.run(sample(saved, int(self._repair or 0)))
                    self._repaired = repair
        except WebcrawlError as error:
            control.fail(error)
        except StoppedError:
            self._was_stopped = True

    def examination(self, page: Page, response: Response) -> Examination:
        visit, guesser = self.visit_of(response), _guesser_of(self.crawler)
        # Beyond ASCII, a script or a style sheet depends on the charset of the page that loads it.
        stands_alone = page.is_html or (page.media_type in media.HOLDS_REFERENCES and page.body.isascii())
        preparation = self._preparation(visit, response) if stands_alone else None
        return Examination(guesser.document_of(page, visit.job), guesser.prefixes, preparation)

    def _preparation(self, visit: Visit, response: Response) -> Preparation | None:
        job, download, run, options = visit.job, visit.download, run_of(self.crawler), self.options
        if not run or not download or download.unchanged or download.rendered is not None:
            return None
        kind, charset = download.content_type or "", download.charset
        return Preparation(
            run.store,
            StoredPage(job.id, job.url, job.referrer, kind, charset, download.size, download.digest, None),
            header(response.headers, "Refresh"),
            takes_pages=options.depth is None or job.depth < options.depth,
            takes_any_asset=options.assets == "any",
        )

    def read(self, page: Page, response: Response) -> Iterable[Any] | None:
        visit, examined = self.visit_of(response), self.examined(page, response)
        if visit.reading:
            self._add_what_variables_name(visit, visit.reading, examined.variables)
            self._add_what_scripts_need(visit, visit.reading, examined, page, response)
        return None

    def _add_what_variables_name(self, visit: Visit, reading: Reading, facts: variables.VariableFacts | None) -> None:
        if facts:
            _variables_of(self.crawler).learn(visit.job.url, facts)
            named = (Link(url, GUESS, follow=Follow.ASSET) for url in _variables_of(self.crawler).urls_for(facts))
            visit.amend(facts=facts, links=[*reading.links, *named])
        if any(link.kind == GUESS for link in visit.links) and (run := run_of(self.crawler)):
            guesses.expect(run.store)

    def _add_what_scripts_need(
        self, visit: Visit, reading: Reading, examined: Examined, page: Page, response: Response
    ) -> None:
        is_rendered = meta.SOURCE in response.meta
        revealed = () if reading.note == NOFOLLOW else response.meta.get(meta.REVEALED, ())
        if more := [*map(Link, revealed), *_guesser_of(self.crawler).links(page, visit.job, examined, reading.links)]:
            visit.amend(links=[*reading.links, *more])
        if not is_rendered and not visit.job.asset and not reading.note and examined.is_empty_shell:
            visit.amend(note=EMPTY_SHELL)

    def parse(self, response: Response, **kwargs: Any) -> Iterable[Any]:
        _guesser_of(self.crawler).learn_from(self.visit_of(response))
        return super().parse(response, **kwargs)

    def finish_crawl(self, store: Store, summary: Summary) -> None:
        summary.notes += _guesser_of(self.crawler).notes
        conclude_mirror(
            store,
            summary,
            pool_of(self.crawler).offer,
            prune=bool(self.options.prune),
            force=self.options.prune == values.FORCE,
        )
        if self._repaired:
            summary.notes.append(f"verifying fetched {counted(self._repaired.fetched, 'URL')} that pages asked for")
            self._repaired.findings.conclude(summary)
        elif self._was_stopped and summary.status is Exit.COMPLETE:
            summary.conclude(Exit.INCOMPLETE, "incomplete: stopped while verifying. The same command continues.")
