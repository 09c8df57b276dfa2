"""What a crawl has been asked to do, read and checked before the first request."""

import getpass
import hashlib
import inspect
import os
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings
from scrapy.utils.spider import DefaultSpider

from webcrawl.errors import OptionError
from webcrawl.fetching.meta import Keep
from webcrawl.fetching.per_crawler import PerCrawler
from webcrawl.fetching.scrapy_settings import is_chosen, option_defaults
from webcrawl.files.names import legal_name
from webcrawl.options import Affects, Options
from webcrawl.starts import Starts
from webcrawl.store.listing import ItemSource
from webcrawl.web import robots, urls
from webcrawl.web.rules import LIMITS, MAX_HOPS, Rules
from webcrawl.web.scope import Scope
from webcrawl.web.secrets import is_secret_argument
from webcrawl.web.traps import MAX_URL_LENGTH

GIVEN_SETTING = "WEBCRAWL_GIVEN"
"""For an ordinary spider: the -a arguments that are webcrawl's options."""

ARGUMENTS_SETTING = "WEBCRAWL_ARGUMENTS"
"""For an ordinary spider: the -a arguments that are its own."""

COMMAND_SETTING = "WEBCRAWL_COMMAND"
"""True when a command runs the crawl, and so will show its error and give its exit status."""

WORKER_SETTING = "WEBCRAWL_WORKER"
"""Set in a worker, which has no store: its scheduler gets the jobs from another machine and sends the visits back."""


@dataclass
class Plan:
    spider: str
    options: Options
    starts: Starts
    items: ItemSource = ItemSource.ITEMS
    columns: tuple[str, ...] = ()
    keep: Keep | None = None
    seeds_itself: bool = False  # the spider's start() makes the first requests, not `starts`
    starts_may_move: bool = True
    follows_downloads: bool = False  # see Rules
    domains: tuple[str, ...] = ()
    arguments: dict[str, str] = field(default_factory=dict)  # the spider's own, beside the options
    method: str = ""  # anything else that decides what is made of a page, such as the spider's code
    default_feed: str = ""  # the format of standard output when no feed is named
    is_table: bool = False  # every item is given every column, and a terminal shows the first rows
    has_all_columns: bool = False  # no item will have any but `columns`
    date_columns: tuple[str, ...] = ()  # their text is ISO 8601, for the formats that have a type for dates
    has_session: bool = False  # cookies that came from a collector
    reopens: bool = False  # a complete run goes on, where a new one would begin
    rereads: bool = True  # an unchanged page is read again, as the code that reads it may have changed
    limits_on_requests: frozenset[str] = LIMITS  # see Rules
    max_hops: int = MAX_HOPS
    max_url_length: int = MAX_URL_LENGTH

    @classmethod
    def for_ordinary(cls, spider: Spider, settings: BaseSettings) -> "Plan":
        options = Options.read(settings.getdict(GIVEN_SETTING), {"scope": "any", **option_defaults(settings)})
        if options.redis or options.sitemap:
            name = "redis" if options.redis else "sitemap"
            raise OptionError(f"{name} is for webcrawl's spiders and their subclasses, not for an ordinary Spider")
        own_urls = getattr(spider, "start_urls", ())
        listed = own_urls if isinstance(own_urls, list | tuple) else ()  # a generator can be read only once
        starts = Starts.read(options, (url for url in listed if _is_on_the_web(url)))
        if options.start or options.start_file:
            spider.start_urls = list(starts.urls)
        return cls(
            spider.name,
            options,
            starts,
            seeds_itself=True,
            domains=allowed_domains(spider),
            arguments=settings.getdict(ARGUMENTS_SETTING),
            method=code_of(type(spider)) + ("" if settings.getbool(COMMAND_SETTING) else _attributes_of(spider)),
        )

    @property
    def folder(self) -> Path:
        if self.options.out:
            return self.options.out
        first = next(iter(self.starts.urls), "")
        if self.starts.crawls:
            return Path("crawls", self.spider, f"stored-{self.starts.crawls[0].name}")
        if self.starts.roots:
            return Path("crawls", self.spider, f"local-{min(self.starts.roots).name}")  # a copy is named like its site
        return Path("crawls", self.spider, legal_name(urls.split(first).host) if first else "")

    @property
    def jobs_for_each_host(self) -> int:
        """Twice the concurrency, so that a request is always waiting when another ends."""
        return 2 * self.options.concurrency

    @property
    def is_offline(self) -> bool:
        return self.options.offline or bool(self.starts.crawls)

    @property
    def is_signed_in(self) -> bool:
        return bool(self.options.login or self.options.cookies or self.starts.credentials or self.has_session)

    def adopt_session(self, credentials: dict[str, tuple[str, str]], *, has_cookies: bool) -> None:
        self.starts.credentials, self.has_session = credentials, has_cookies

    @property
    def extent_mark(self) -> str:
        """Equal for runs that were asked to cover the same ground."""
        return _mark(self.options.fingerprint(Affects.EXTENT), *self.starts.urls, *self.public_arguments.items())

    @property
    def reading_mark(self) -> str:
        """Equal for runs that read a page in the same way."""
        return _mark(self.options.fingerprint(Affects.CONTENT), self.method, *self.public_arguments.items())

    @property
    def public_arguments(self) -> dict[str, str]:
        public = ((name, str(value)) for name, value in sorted(self.arguments.items()) if not is_secret_argument(name))
        return {name: urls.without_credentials(value) if "://" in value else value for name, value in public}

    def rules(self) -> Rules:
        options = self.options
        scope = Scope(
            options.scope,
            allow=options.allow,
            deny=options.deny,
            assets_anywhere=options.assets == "any",
            domains=self.domains,
        )
        return Rules(
            scope,
            depth=options.depth,
            max_pages=options.max_pages,
            skip_traps=options.traps == "skip",
            signed_in=self.is_signed_in,
            starts_may_move=self.starts_may_move,
            follows_downloads=self.follows_downloads,
            bare_starts=set(self.starts.bare),
            limits_on_requests=self.limits_on_requests,
            max_hops=self.max_hops,
            max_url_length=self.max_url_length,
            this_year=time.gmtime().tm_year,
        )


@PerCrawler
def plan_of(crawler: Crawler) -> Plan:
    """Raises OptionError."""
    spider, settings = crawler.spider or DefaultSpider(), crawler.settings  # `scrapy shell` has none yet
    plan: Plan = spider.make_plan() if hasattr(spider, "make_plan") else Plan.for_ordinary(spider, settings)
    plan.max_hops = settings.getint("REDIRECT_MAX_TIMES")
    if is_chosen(settings, "URLLENGTH_LIMIT"):
        plan.max_url_length = settings.getint("URLLENGTH_LIMIT") or sys.maxsize
    if assignment := settings.get(WORKER_SETTING):
        plan.adopt_session(assignment.crawl.credentials, has_cookies=bool(assignment.crawl.cookies))
    return plan


def options_of(crawler: Crawler) -> Options:
    return plan_of(crawler).options


@PerCrawler
def rules_of(crawler: Crawler) -> Rules:
    """Its scope grows as start URLs are added, or redirect."""
    return plan_of(crawler).rules()


@PerCrawler
def robots_token(crawler: Crawler) -> str:
    return robots.product_token(
        crawler.settings["ROBOTSTXT_USER_AGENT"] or options_of(crawler).user_agent or "webcrawl"
    )


def allowed_domains(spider: Spider) -> tuple[str, ...]:
    return tuple(domain.lower().split(":")[0] for domain in getattr(spider, "allowed_domains", None) or () if domain)


def _attributes_of(spider: Spider) -> str:
    """A script passes its arguments straight to the spider, and other arguments make another crawl."""
    plain = ((name, value) for name, value in vars(spider).items() if isinstance(value, str | int | float))
    return repr(sorted(pair for pair in plain if not is_secret_argument(pair[0]))).removeprefix("[]")


def _is_on_the_web(url: object) -> bool:
    return isinstance(url, str) and " " not in url and (urls.address(url) or "").startswith(urls.WEB_SCHEMES)


def is_built_in(spider: type) -> bool:
    return spider.__module__.startswith("webcrawl.") and not spider.__module__.startswith("webcrawl.spiders.sites.")


def code_of(spider: type) -> str:
    """The source of a user's spider: when it changes, what the old code made of a page no longer counts."""
    try:
        return "" if is_built_in(spider) else inspect.getsource(sys.modules[spider.__module__])
    except (OSError, TypeError, KeyError):
        return spider.__qualname__


def read_password(username: str) -> str:
    if (password := os.environ.get("WEBCRAWL_PASSWORD")) is not None:
        return password
    if not sys.stdin or not sys.stdin.isatty():
        raise OptionError("login needs a password: set WEBCRAWL_PASSWORD, or run from a terminal to be asked")
    return getpass.getpass(f"Password for {username}: ")


def _mark(*parts: object) -> str:
    return hashlib.sha1(repr(parts).encode()).hexdigest()[:16]
