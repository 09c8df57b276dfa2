"""What all of webcrawl's spiders share: options, start URLs, and reading a page's links."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, ClassVar, Self

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.http import Response

from webcrawl.errors import OptionError, PageError
from webcrawl.fetching import meta
from webcrawl.fetching.books import Books
from webcrawl.fetching.crawl import WORKER_SETTING, Crawl, crawl_of
from webcrawl.fetching.failures import FetchError, StoppedError
from webcrawl.fetching.plan import Plan, code_of, project_defaults
from webcrawl.items import Job, Visit
from webcrawl.middlewares.robots import RobotsMiddleware
from webcrawl.options import Options
from webcrawl.reading.likeness import likeness
from webcrawl.reading.page import Page, Reference
from webcrawl.reading.references.markup import Role
from webcrawl.reading.sitemaps import read_sitemap
from webcrawl.starts import Starts
from webcrawl.store.database import Store
from webcrawl.summary import Summary
from webcrawl.web import media, robots, urls
from webcrawl.web.links import SITEMAP, Follow, Link
from webcrawl.web.reasons import Outcome

MOST_NESTED_FRAMES = 4
NOFOLLOW = "marked nofollow, so no links were followed from it (robots=ignore overrides it)"


class BaseSpider(Spider):
    """A class attribute with an option's name is that option's default, and `-a` overrides it."""

    options_class: ClassVar[type[Options]] = Options
    reads_local_files: ClassVar[bool] = False
    follows: ClassVar[Mapping[Role, Follow]] = {
        Role.LINK: Follow.PAGE,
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

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        if defaults := project_defaults(crawler.settings):
            spider.options = spider._read_options(defaults)
        if spider.options.redis and not crawler.settings.get(WORKER_SETTING):
            crawler.settings.set("SCHEDULER", "webcrawl.distributed.collector.CollectorScheduler", "spider")
        return spider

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
        return self.options_class.read(self._given, self.option_defaults({**project, **own}, self._given))

    def option_defaults(self, declared: dict[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
        """The defaults to use, from those that the class and the project declare and the options that were given."""
        return declared

    def arguments_for_workers(self) -> dict[str, str]:
        """What makes this spider again on a machine that has none of this one's files."""
        shared = self.crawl.plan.public_arguments | self.options.public
        if self.options.header:  # like the cookies, it is part of the session
            shared["header"] = "\n".join(map(": ".join, self.options.header))
        local = ("start_file", "cookies", "ca_file", "out", "redis")
        return {name: value for name, value in shared.items() if name not in local}

    @property
    def crawl(self) -> Crawl:
        return crawl_of(self.crawler)

    def make_plan(self) -> Plan:
        """Subclasses add to it, and raise OptionError here for what they cannot work with."""
        starts = Starts.read(self.options, self.start_urls, local=self.reads_local_files)
        if not starts.urls:
            raise OptionError("start is missing: give a URL to begin at, or start_file")
        if starts.roots and self.options.redis:
            raise OptionError("redis: workers cannot read this machine's files, so start must be URLs")
        arguments = {name: value for name, value in self._own.items() if not name.startswith("_")}
        return Plan(
            self.name, self.options, starts, keep=meta.Keep.PAGES, arguments=arguments, method=code_of(type(self))
        )

    async def start(self) -> AsyncIterator[Any]:
        """The store has the start URLs already. Sitemaps join them here, as robots.txt must name them first."""
        if self.options.sitemap and self.crawl.books:
            await self._add_sitemaps(self.crawl.books)
        return
        yield

    async def _add_sitemaps(self, books: Books) -> None:
        # Where the start URLs land decides the scope, and whose sitemaps are meant.
        while books.store.value("SELECT 1 FROM urls INDEXED BY pending WHERE state = 1 AND start"):
            await asyncio.sleep(0.05)
        landed = books.store.db.execute("SELECT url FROM latest WHERE start AND status AND outcome != 'redirected'")
        obeying = self.crawler.get_downloader_middleware(RobotsMiddleware)
        for origin in sorted({urls.split(url).origin for (url,) in landed if url.startswith(urls.WEB_SCHEMES)}):
            named = []
            with suppress(FetchError, StoppedError):
                named = (
                    [urls.address(url, origin) for url in (await obeying.rules_for(origin)).sitemaps] if obeying else []
                )
            sitemaps = [url for url in named if url and url.startswith(urls.WEB_SCHEMES)] or [f"{origin}/sitemap.xml"]
            books.frontier.seed(Link(url, follow=Follow.ASSET, variant=SITEMAP) for url in sitemaps)

    def parse(self, response: Response, **kwargs: Any) -> Iterable[Any]:
        visit: Visit = response.meta[meta.VISIT]
        if visit.outcome is not Outcome.FETCHED or not isinstance(visit.body, bytes):
            return ()
        if visit.job.variant == SITEMAP:
            visit.links = list(_sitemap_links(visit.body, visit.job.url))
            return ()
        page = self.page_of(visit)
        if page.is_html and _stands_in_for_asset(visit.job):
            return ()
        references = page.references() + [Reference(url, Role.ASSET) for url in response.meta.get(meta.LOADED, ())]
        visit.title, visit.canonical = page.title, page.canonical
        visit.links = list(self.links(page, references, may_follow=self._may_follow(page, response, visit)))
        visit.likeness = likeness(page, references)
        return self.read(page, response) or ()

    def page_of(self, visit: Visit) -> Page:
        assert isinstance(visit.body, bytes)
        body, charset = (visit.body, visit.charset) if visit.rendered is None else (visit.rendered, "utf-8")
        root = self.crawl.plan.starts.root_of(visit.job.url)
        return Page(visit.job.url, body, visit.content_type or "", charset, root=root)

    def _may_follow(self, page: Page, response: Response, visit: Visit) -> bool:
        headers = (value.decode("latin-1") for value in response.headers.getlist("X-Robots-Tag"))
        directives = [*headers, *page.meta("robots", self.crawl.token)]
        if self.options.robots == "obey" and not page.root and robots.forbids_following(directives, self.crawl.token):
            visit.note = NOFOLLOW
        return visit.note != NOFOLLOW

    def links(self, page: Page, references: list[Reference], *, may_follow: bool) -> Iterable[Link]:
        """The page's edges in the graph, each once, and how each is to be followed."""
        links: dict[tuple[str, str], Link] = {}
        for url, role, text in references:
            kind = "asset" if role in (Role.ASSET, Role.FRAME) else "link"
            follow = self.follows[role] if may_follow or self.follows[role] is Follow.ASSET else Follow.NO
            if (url, kind) not in links or follow > links[url, kind].follow:
                links[url, kind] = Link(url, kind, text, follow)
        return links.values()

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
