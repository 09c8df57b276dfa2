"""The add-on that puts webcrawl's components into a Scrapy crawler, beside Scrapy's own."""

import logging
import sys
from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.settings import SETTINGS_PRIORITIES, Settings, default_settings
from scrapy.utils.misc import load_object
from scrapy.utils.python import global_object_name

from webcrawl import components
from webcrawl.errors import OptionError
from webcrawl.exports.feeds import STANDARD_OUTPUT
from webcrawl.extensions.progress import QUIET_SETTING
from webcrawl.fetching.job_queue import MOST_OPEN_JOBS
from webcrawl.fetching.open_run import STORE_SETTING
from webcrawl.fetching.plan import COMMAND_SETTING, WORKER_SETTING, Plan, is_built_in, plan_of
from webcrawl.fetching.reading_pool import chosen_readers
from webcrawl.fetching.scrapy_settings import is_chosen
from webcrawl.pool.demand import READERS_SETTING
from webcrawl.web import referrers

logger = logging.getLogger(__name__)

ORDINARY_CONCURRENT_REQUESTS = 100  # more than Scrapy's 16, as those that wait for their host's turn count

_DEFAULTS = {
    "SCHEDULER_PRIORITY_QUEUE": "webcrawl.fetching.visit_scheduler.HostAwarePriorityQueue",
    "LOG_FORMATTER": "webcrawl.extensions.logformatter.SummaryLogFormatter",
    "DOWNLOAD_DELAY_JITTER": 0,  # the delay is a floor, so jitter could only lengthen it
    "RETRY_HTTP_CODES": [408, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524],
    "RETRY_GIVE_UP_LOG_LEVEL": "DEBUG",  # the summary says it
    "TELNETCONSOLE_ENABLED": False,  # these two listen, and run code
    "REMOTE_CONTROL_ENABLED": False,
}
_NOT_FOR_LINKS = (
    "DEPTH_PRIORITY", "DUPEFILTER_CLASS", "HTTPERROR_ALLOW_ALL", "HTTPERROR_ALLOWED_CODES", "METAREFRESH_ENABLED",
    "METAREFRESH_IGNORE_TAGS", "METAREFRESH_MAXDELAY", "REDIRECT_ENABLED", "REQUEST_FINGERPRINTER_CLASS",
    "SCHEDULER_MEMORY_QUEUE", "SCHEDULER_PRIORITY_QUEUE",
)  # fmt: skip
_OVERRULED = {
    "JOBDIR": "keeps only spider.state: the queue and the requests seen are in the crawl's folder",
    "SCHEDULER_DISK_QUEUE": "is not used: the queue is kept in the crawl's store",
    "SCHEDULER_START_DISK_QUEUE": "is not used: the queue is kept in the crawl's store",
    "ROBOTSTXT_PARSER": "is not used: robots.txt is read as RFC 9309 says",
}


class Addon:
    """It comes after a project's other add-ons, and changes no setting that anyone has chosen without a warning."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler, self._settings = crawler, crawler.settings

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def update_settings(self, settings: Settings) -> None:
        """Raises OptionError."""
        reactor = settings["TWISTED_REACTOR"]
        if settings.getbool("TWISTED_REACTOR_ENABLED") and reactor != default_settings.TWISTED_REACTOR:
            raise OptionError(f"TWISTED_REACTOR is {reactor}, and webcrawl needs Scrapy's default, the asyncio reactor")
        plan = plan_of(self._crawler)
        chosen_readers(settings.get(READERS_SETTING))
        self._warn_of_overruled(plan)
        self._choose_scheduler(plan)
        self._follow_options(plan)
        self._name_feeds(plan)
        for name, value in _DEFAULTS.items():
            self._default(name, value)
        self._default("CONCURRENT_REQUESTS", ORDINARY_CONCURRENT_REQUESTS if plan.seeds_itself else MOST_OPEN_JOBS)
        if not is_chosen(settings, "DEFAULT_REQUEST_HEADERS"):
            settings["DEFAULT_REQUEST_HEADERS"].pop("Accept-Language")  # a site should answer in its own language
        if not plan.seeds_itself:
            self._default("REFERRER_POLICY", referrers.DEFAULT)
        self._require("ITEM_PROCESSOR", components.ITEM_PROCESSOR, is_needed=not plan.seeds_itself)
        components.install(settings, is_built_in=is_built_in(self._crawler.spidercls) and not plan.seeds_itself)

    def _default(self, name: str, value: object) -> None:
        if not is_chosen(self._settings, name):
            self._settings.set(name, value, "addon")

    def _force(self, name: str, value: object) -> None:
        self._settings.set(name, value, max(self._settings.getpriority(name) or 0, SETTINGS_PRIORITIES["addon"]))

    def _require(self, name: str, ours: str, *, is_needed: bool) -> bool:
        """Use our class unless the project has its own and can have it. Returns whether ours is used."""
        chosen: Any = self._settings[name]
        if is_chosen(self._settings, name) and ours not in _lineage(chosen):
            if not is_needed:
                return False
            logger.warning("%s is overruled: this spider needs %s", name, ours)
        elif is_chosen(self._settings, name):
            return True
        self._force(name, ours)
        return True

    def _choose_scheduler(self, plan: Plan) -> None:
        if self._settings.get(WORKER_SETTING):
            return
        if not self._settings.getbool(STORE_SETTING, True):
            self._default("SCHEDULER_PRIORITY_QUEUE", default_settings.SCHEDULER_PRIORITY_QUEUE)
        elif plan.options.redis:
            self._require("SCHEDULER", "webcrawl.distributed.collector.CollectorScheduler", is_needed=True)
        elif not self._require("SCHEDULER", components.SCHEDULER, is_needed=not plan.seeds_itself):
            logger.warning("SCHEDULER is the project's own, so this crawl has no folder: no resuming and no report")
            self._force(STORE_SETTING, False)
            self._choose_scheduler(plan)

    def _follow_options(self, plan: Plan) -> None:
        """Options have taken their defaults from these settings, and Scrapy's own parts must know the result."""
        options = plan.options
        self._force("USER_AGENT", options.agent or None)
        self._force("DOWNLOAD_DELAY", min(options.delay, self._settings.getfloat("DOWNLOAD_DELAY")))
        self._force("DOWNLOAD_TIMEOUT", options.timeout)
        self._force("DOWNLOAD_MAXSIZE", options.max_size)
        self._force("DOWNLOAD_VERIFY_CERTIFICATES", not options.insecure)
        self._force("CONCURRENT_REQUESTS_PER_DOMAIN", options.concurrency)
        self._default("URLLENGTH_LIMIT", 0)  # the crawl's rules have a limit, and list what is past it

    def _name_feeds(self, plan: Plan) -> None:
        feeds = {STANDARD_OUTPUT if uri == "-" else uri: feed for uri, feed in self._settings.getdict("FEEDS").items()}
        if plan.default_feed and STANDARD_OUTPUT not in feeds and self._settings.getbool(COMMAND_SETTING):
            is_watched = plan.is_table and sys.stdout.isatty() and not (feeds and self._settings.getbool(QUIET_SETTING))
            if is_watched or not feeds:
                feeds[STANDARD_OUTPUT] = {"format": "table" if is_watched else plan.default_feed}
        if feeds:
            self._force("FEEDS", {} if self._settings.get(WORKER_SETTING) else feeds)

    def _warn_of_overruled(self, plan: Plan) -> None:
        overruled = dict(_OVERRULED)
        if not plan.seeds_itself:
            why = f"holds only for requests that code makes, not for the links that {plan.spider} follows by itself"
            overruled |= dict.fromkeys(_NOT_FOR_LINKS, why)
        for name, why in overruled.items():
            if is_chosen(self._settings, name) and self._settings[name] != getattr(default_settings, name):
                logger.warning("%s %s", name, why)


def _lineage(component: Any) -> list[str]:
    return [global_object_name(each) for each in getattr(load_object(component), "__mro__", ())]
