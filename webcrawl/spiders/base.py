"""What all of webcrawl's spiders share: options, start URLs, and reading a page's links."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar
from weakref import WeakKeyDictionary

from scrapy import Request, Spider
from scrapy.http import Response
from scrapy.settings import BaseSettings, Settings

from webcrawl.components import ADDON
from webcrawl.errors import OptionError, PageError
from webcrawl.fetching import meta
from webcrawl.fetching.failures import FetchError, StoppedError
from webcrawl.fetching.headers import header
from webcrawl.fetching.observing import observe
from webcrawl.fetching.open_run import STORE_SETTING, run_of
from webcrawl.fetching.pages import page_of
from webcrawl.fetching.plan import (
    Plan,
    allowed_domains,
    code_of,
    plan_of,
    robots_token,
    rules_of,
)
from webcrawl.fetching.reading_pool import pool_of
from webcrawl.fetching.scrapy_settings import option_defaults
from webcrawl.fetching.visits import visits_of
from webcrawl.items import Job, Visit
from webcrawl.middlewares.robots import RobotsMiddleware
from webcrawl.options import Options
from webcrawl.pool.reader import Unchanging
from webcrawl.reading.page import Page, Reference
from webcrawl.reading.references.markup import Role
from webcrawl.reading.result import (
    Examination,
    LinkChooser,
    Reading,
    links_by_role,
    links_of,
    read_and_examine,
    read_page,
)
from webcrawl.reading.sitemaps import read_sitemap
from webcrawl.starts import Starts
from webcrawl.store.compression import with_compressed
from webcrawl.store.database import Store
from webcrawl.store.frontier import Frontier
from webcrawl.summary import Summary
from webcrawl.web import media, urls
from webcrawl.web.links import SITEMAP, Follow, Link
from webcrawl.web.reasons import Outcome, Reason

MOST_NESTED_FRAMES = 4


class BaseSpider(Spider):
    """A class attribute with an option's name is that option's default, and `-a` overrides it."""

    options_class: ClassVar[type[Options]] = Options
    reads_local_files: ClassVar[bool] = False
    reads_crawls: ClassVar[bool] = False
    needs_locations: ClassVar[bool] = False
    makes_requests = True  # beyond following links
    examined_in: ClassVar[str] = read_page.__module__  # the module that readers import as they start
    follows: ClassVar[Mapping[Role, Follow]] = {
        Role.LINK: Follow.PAGE,
        Role.ACTION: Follow.ACTION,
        Role.LIKELY_LINK: Follow.PAGE,
        Role.FRAME: Follow.PAGE,
        Role.REFRESH: Follow.NEXT,
        Role.ASSET: Follow.NO,
    }

    def __init__(self, name: str | None = None, **arguments: Any) -> None:
        # An argument named `start` must never become an attribute: it would replace the method.
        names = {row.name for row in self.options_class.table()}
        self._own = {key: value for key, value in arguments.items() if key not in names and self._declares(key)}
        self._given = {key: value for key, value in arguments.items() if key not in self._own}
        super().__init__(name, **self._own)
        self.options = self._read_options({})
        self._from_readers: WeakKeyDictionary[Response, tuple[Reading, Any]] = WeakKeyDictionary()
        self._links_for_readers: Any = None

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        """So that it also works where the settings are not a webcrawl project's."""
        super().update_settings(settings)
        for name, order in ADDON.items():
            settings["ADDONS"].setdefault(name, order)

    def _declares(self, name: str) -> bool:
        """Whether a subclass has made `name` an argument of its own. Scrapyd's start with an underscore."""
        return (
            name.startswith("_")
            or name == "start_urls"
            or (hasattr(type(self), name) and not hasattr(BaseSpider, name))
        )

    def _read_options(self, project: Mapping[str, Any]) -> Any:
        attributes = ((row.name, getattr(type(self), row.name, self.start)) for row in self.options_class.table())
        own = {name: value for name, value in attributes if not callable(value) and not isinstance(value, property)}
        self._chosen = frozenset({*project, *own, *self._given})
        return self.options_class.read(self._given, self.option_defaults({**project, **own}, self._given))

    def option_defaults(self, declared: dict[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
        """The defaults to use, from those that the class and the project declare and the options that were given."""
        return declared

    def arguments_for_workers(self) -> dict[str, str]:
        """What makes this spider again on a machine that has none of this one's files."""
        shared = plan_of(self.crawler).public_arguments | self.options.public
        if self.options.header:  # like the cookies, it is part of the session
            shared["header"] = "\n".join(map(": ".join, self.options.header))
        local = ("start_file", "cookies", "ca_file", "out", "redis")
        return {name: value for name, value in shared.items() if name not in local}

    def make_plan(self) -> Plan:
        """Subclasses add to it, and raise OptionError here for what they cannot work with."""
        settings = getattr(self, "settings", Settings())
        limit = {"depth": settings.getint("DEPTH_LIMIT")} if settings.getint("DEPTH_LIMIT") else {}
        self.options = self._read_options(limit | option_defaults(settings))
        starts = Starts.read(self.options, self.start_urls, local=self.reads_local_files, crawls=self.reads_crawls)
        has_own_start = not type(self).start.__module__.startswith("webcrawl.")
        if not (starts.urls or starts.crawls) and not has_own_start and settings.getbool(STORE_SETTING, True):
            raise OptionError("start is missing: give a URL to begin at, or start_file")
        if (starts.roots or starts.crawls) and self.options.redis:
            raise OptionError("redis: workers cannot read this machine's files, so start must be URLs")
        arguments = {name: value for name, value in self._own.items() if not name.startswith("_")}
        return Plan(
            self.name,
            self.options,
            starts,
            keep=meta.Keep.PAGES,
            domains=allowed_domains(self),
            limits_on_requests=self._chosen,
            arguments=arguments,
            method=code_of(type(self)),
        )

    async def start(self) -> AsyncIterator[Any]:
        """The store has the start URLs already. Sitemaps join them here, as robots.txt must name them first."""
        if self.options.sitemap and (run := run_of(self.crawler)):
            await self._add_sitemaps(run.frontier)
        return
        yield

    async def _add_sitemaps(self, frontier: Frontier) -> None:
        # Where the start URLs land decides the scope, and whose sitemaps are meant.
        while frontier.has_pending_starts():
            await asyncio.sleep(0.05)
        landed = frontier.landed_starts()
        obeying = self.crawler.get_downloader_middleware(RobotsMiddleware)
        for origin in sorted({urls.split(url).origin for url in landed if url.startswith(urls.WEB_SCHEMES)}):
            named = []
            with suppress(FetchError, StoppedError):
                named = (
                    [urls.address(url, origin) for url in (await obeying.rules_for(origin)).sitemaps] if obeying else []
                )
            sitemaps = [url for url in named if url and url.startswith(urls.WEB_SCHEMES)] or [f"{origin}/sitemap.xml"]
            frontier.seed(Link(url, follow=Follow.ASSET, variant=SITEMAP) for url in sitemaps)

    def _parse(self, response: Response, **kwargs: Any) -> Any:
        """Scrapy's way to `parse`. A reader goes first, so that `parse` and its overrides stay plain functions."""
        pool = pool_of(self.crawler)
        if type(self).links is BaseSpider.links:  # a reader cannot call the spider
            pool.start_if_repaid(self.examined_in)
            if pool.is_in_use and (page := self._page_to_read(response)) and media.is_text(page.media_type):
                return self._parse_after_reader(page, response, kwargs)
        return self.parse(response, **kwargs)

    async def _parse_after_reader(self, page: Page, response: Response, kwargs: dict[str, Any]) -> Any:
        self._links_for_readers = self._links_for_readers or Unchanging(partial(links_by_role, dict(self.follows)))
        read = self._way_to_read(response, self._links_for_readers)
        work = partial(read_and_examine, page, read, self.examination(page, response))
        visit = self.visit_of(response)
        assert visit.download and isinstance(visit.download.body, bytes)
        if result := await pool_of(self.crawler).result_of(partial(with_compressed, work, visit.download.body)):
            self._from_readers[response], stored = result
            visit.download = replace(visit.download, body=stored)
        return self.parse(response, **kwargs)

    def parse(self, response: Response, **kwargs: Any) -> Iterable[Any]:
        visit = self.visit_of(response)
        if reason := self._strayed(visit):
            visit.outcome, visit.reason = Outcome.OUTSIDE, reason
        if visit.is_readable and visit.job.variant == SITEMAP:
            visit.reading = Reading(links=list(_sitemap_links(response.body, visit.job.url)))
        if not (page := self._page_to_read(response)):
            return ()
        if found := self._from_readers.get(response):
            visit.reading = found[0]
        else:
            with pool_of(self.crawler).reading_here(is_new_page=page.is_html):
                visit.reading = self._way_to_read(response, self.links)(page)
        return self.read(page, response) or ()

    def _page_to_read(self, response: Response) -> Page | None:
        visit = self.visit_of(response)
        if not visit.is_readable or visit.job.variant == SITEMAP:
            return None
        page = self.page_of(response)
        return None if page.is_html and _stands_in_for_asset(visit.job) else page

    def _way_to_read(self, response: Response, choose_links: LinkChooser) -> Callable[[Page], Reading]:
        return partial(
            read_page,
            choose_links=choose_links,
            robots_token=robots_token(self.crawler) if self.options.robots == "obey" else None,
            directives=[value.decode("latin-1") for value in response.headers.getlist("X-Robots-Tag")],
            referrer_policy=b",".join(response.headers.getlist("Referrer-Policy")).decode("latin-1"),
            refresh=header(response.headers, "Refresh"),
            link_header=response.headers.getlist("Link"),
            loaded=response.meta.get(meta.LOADED, ()),
        )

    def _strayed(self, visit: Visit) -> Reason | None:
        """Why a page is left out after all, at which a redirect has ended that might have led to a download."""
        job, rules = visit.job, rules_of(self.crawler)
        if not rules.follows_downloads or not job.hops or job.asset or job.start or job.request:
            return None
        is_page = visit.download and visit.download.content_type in media.HTML
        return rules.scope.page_verdict(job.url, needs_allow=False) if is_page else None

    def visit_of(self, response: Response) -> Visit:
        """`scrapy parse` and `scrapy check` keep no store, and then the visit is one that nothing records."""
        if not (visit := visits_of(self.crawler).of(response.request)):
            visit = Visit(Job(0, urls.address(response.url) or response.url, "", start=True))
            observe(visit, response.request or Request(response.url), response)
        return visit

    def page_of(self, response: Response) -> Page:
        starts = plan_of(self.crawler).starts
        return page_of(
            response, root=starts.root_of(response.url), base_url=starts.base_url, locations=self.needs_locations
        )

    def links(self, page: Page, references: list[Reference], *, may_follow: bool) -> Iterable[Link]:
        """The page's edges in the graph, each once, and how each is to be followed."""
        return links_of(references, self.follows, may_follow=may_follow)

    def examination(self, page: Page, response: Response) -> Examination | None:
        """The part of `read` that a reader on another core can do. `examined` gives its result."""
        return None

    def examined(self, page: Page, response: Response) -> Any:
        if response in self._from_readers:
            if isinstance(found := self._from_readers[response][1], PageError):
                raise found
            return found
        with pool_of(self.crawler).reading_here(is_new_page=False):
            examine = self.examination(page, response)
            return examine(page, self.visit_of(response).reading or Reading()) if examine else None

    def read(self, page: Page, response: Response) -> Iterable[Any] | None:
        """What the spider makes of a page, beyond its links: items, or further requests."""
        return None

    def finish_crawl(self, store: Store, summary: Summary) -> None:
        """Called when fetching has ended, for any reason, before the outputs are written. It may be called again."""


def _stands_in_for_asset(job: Job) -> bool:
    """Some sites answer any URL with a page. The relative assets of that page would be such pages too, without end."""
    named = media.type_by_name(urls.split(job.url).path)
    return job.asset and not job.start and (job.hops > MOST_NESTED_FRAMES or named not in ("", *media.HTML))


def _sitemap_links(body: bytes, url: str) -> Iterator[Link]:
    try:
        sitemap = read_sitemap(body, url)
    except ValueError as error:
        raise PageError(str(error)) from error
    yield from (Link(page, follow=Follow.LISTED) for page in sitemap.pages)
    yield from (Link(nested, follow=Follow.ASSET, variant=SITEMAP) for nested in sitemap.sitemaps)
