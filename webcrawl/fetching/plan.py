"""What a crawl has been asked to do, read and checked before the first request."""

import getpass
import hashlib
import inspect
import os
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from scrapy import Spider
from scrapy.settings import BaseSettings

from webcrawl.errors import OptionError
from webcrawl.fetching.meta import Keep
from webcrawl.files.names import legal_name
from webcrawl.options import Affects, Options
from webcrawl.starts import Starts
from webcrawl.store.listing import Source
from webcrawl.web import urls
from webcrawl.web.rules import Rules
from webcrawl.web.scope import Scope
from webcrawl.web.secrets import is_secret_argument

GIVEN_SETTING = "WEBCRAWL_GIVEN"
"""For an ordinary spider: the -a arguments that are webcrawl's options."""

ARGUMENTS_SETTING = "WEBCRAWL_ARGUMENTS"
"""For an ordinary spider: the -a arguments that are its own."""

_SCRAPY_EQUIVALENTS = {
    "USER_AGENT": "user_agent",
    "DOWNLOAD_DELAY": "delay",
    "DOWNLOAD_TIMEOUT": "timeout",
    "DOWNLOAD_MAXSIZE": "max_size",
    "CONCURRENT_REQUESTS_PER_DOMAIN": "concurrency",
}


@dataclass
class Plan:
    spider: str
    options: Options
    starts: Starts
    items: Source = Source.ITEMS
    columns: tuple[str, ...] = ()
    keep: Keep | None = None
    seeds_itself: bool = False  # the spider's start() makes the first requests, not `starts`
    starts_may_move: bool = True
    domains: tuple[str, ...] = ()
    arguments: dict[str, str] = field(default_factory=dict)  # the spider's own, beside the options
    method: str = ""  # anything else that decides what is made of a page, such as the spider's code
    default_feed: str = ""  # the format of standard output when no feed is named
    has_session: bool = False  # cookies that came from a collector

    @classmethod
    def for_ordinary(cls, spider: Spider, settings: BaseSettings) -> "Plan":
        domains = tuple(domain.lower().split(":")[0] for domain in getattr(spider, "allowed_domains", None) or ())
        defaults = {"scope": "domain" if domains else "any", **project_defaults(settings)}
        options = Options.read(settings.getdict(GIVEN_SETTING), defaults)
        if options.redis or options.sitemap:
            name = "redis" if options.redis else "sitemap"
            raise OptionError(f"{name} is for webcrawl's spiders and their subclasses, not for an ordinary Spider")
        starts = Starts.read(options, (url for url in getattr(spider, "start_urls", ()) if "://" in url))
        if options.start or options.start_file:
            spider.start_urls = list(starts.urls)
        arguments = settings.getdict(ARGUMENTS_SETTING)
        method = code_of(type(spider))
        return cls(spider.name, options, starts, seeds_itself=True, domains=domains, arguments=arguments, method=method)

    @property
    def folder(self) -> Path:
        if self.options.out:
            return self.options.out
        first = next(iter(self.starts.urls), "")
        if self.starts.roots:
            return Path("crawls", self.spider, f"local-{min(self.starts.roots).name}")  # a copy is named like its site
        return Path("crawls", self.spider, legal_name(urls.split(first).host) if first else "")

    @property
    def is_signed_in(self) -> bool:
        return bool(self.options.login or self.options.cookies or self.starts.credentials or self.has_session)

    def adopt_session(self, credentials: dict[str, tuple[str, str]], *, has_cookies: bool) -> None:
        self.starts.credentials, self.has_session = credentials, has_cookies

    @property
    def shape(self) -> str:
        return _mark(self.options.fingerprint(Affects.EXTENT), *self.starts.urls, *self.public_arguments.items())

    @property
    def recipe(self) -> str:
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
            bare_starts=set(self.starts.bare),
            this_year=time.gmtime().tm_year,
        )


def project_defaults(settings: BaseSettings) -> dict[str, Any]:
    """Option defaults from WEBCRAWL_OPTIONS, and from those of Scrapy's settings that someone has set."""
    chosen = {name for name in (*_SCRAPY_EQUIVALENTS, "ROBOTSTXT_OBEY") if settings.getpriority(name)}
    defaults = {option: settings[name] for name, option in _SCRAPY_EQUIVALENTS.items() if name in chosen}
    if "ROBOTSTXT_OBEY" in chosen:
        defaults["robots"] = "obey" if settings.getbool("ROBOTSTXT_OBEY") else "ignore"
    return settings.getdict("WEBCRAWL_OPTIONS") | defaults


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
