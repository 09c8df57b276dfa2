"""The crawl's folder, claimed for one run."""

import os
import sqlite3
import tempfile
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from webcrawl.errors import WebcrawlError
from webcrawl.fetching.control import control_of
from webcrawl.fetching.per_crawler import PerCrawler
from webcrawl.fetching.plan import Plan, plan_of, rules_of
from webcrawl.store import listing, recovery, replay, runs
from webcrawl.store.database import FILE_NAME, Store, is_in_use, store_failure
from webcrawl.store.frontier import Frontier
from webcrawl.store.jobs import Refresh
from webcrawl.store.recorder import Recorder
from webcrawl.web.links import Link

STORE_SETTING = "WEBCRAWL_STORE"
"""When false the crawl has no folder, and so no resuming and no report."""

TEMPORARY_SETTING = "WEBCRAWL_TEMPORARY"
"""When true the crawl's folder is a temporary one."""


@dataclass(frozen=True)
class OpenRun:
    store: Store
    run: runs.Run
    is_resumed: bool
    frontier: Frontier
    recorder: Recorder


@PerCrawler
def run_of(crawler: Crawler) -> OpenRun | None:
    """Ask only once the options are checked, so that a bad one leaves nothing behind. Raises WebcrawlError."""
    if not crawler.settings.getbool(STORE_SETTING, True):
        return None
    plan = plan_of(crawler)
    folder = _temporary_folder(crawler) if crawler.settings.getbool(TEMPORARY_SETTING) else _free_folder(plan)
    if plan.options.offline and not plan.starts.crawls and not (folder / FILE_NAME).is_file():
        raise WebcrawlError(f"offline: {folder} holds no crawl. Run once without offline, or name its folder with out.")
    try:
        store = control_of(crawler).cleanup.enter_context(Store.claim(folder, plan.spider))
        refresh = Refresh(only_due=plan.options.refresh == "due", rereads=plan.rereads)
        listing.declare_items(store, plan.items, plan.columns, plan.date_columns)
        invocation = _invocation(plan, crawler.settings)
        if plan.options.offline:
            replay.remember_endings(store)
        run, is_resumed = runs.begin_run(
            store, plan.extent_mark, plan.reading_mark, invocation, scheduled=refresh.only_due, reopens=plan.reopens
        )
        recovery.prepare(store, run)
        frontier = Frontier(store, run, rules_of(crawler), refresh)
        if not plan.seeds_itself:
            frontier.seed(Link(url) for url in plan.starts.urls)
    except (OSError, sqlite3.Error) as error:
        control_of(crawler).cleanup.close()
        raise store_failure(folder, error) from None
    return OpenRun(store, run, is_resumed, frontier, Recorder(store, frontier))


@PerCrawler
def scratch_of(crawler: Crawler) -> Path:
    """Where files grow until they are whole."""
    run = run_of(crawler)
    return run.store.scratch if run else _temporary_folder(crawler)


def _temporary_folder(crawler: Crawler) -> Path:
    return Path(control_of(crawler).cleanup.enter_context(tempfile.TemporaryDirectory(prefix="webcrawl-")))


def _free_folder(plan: Plan) -> Path:
    """Scrapy's users run one spider several times at once, and have named no folder to quarrel over."""
    folder = plan.folder
    if plan.seeds_itself and not plan.options.out:
        numbers = count(2)
        while (folder / FILE_NAME).is_file() and is_in_use(folder):
            folder = plan.folder.with_name(f"{plan.folder.name}-{next(numbers)}")
    return folder


def _invocation(plan: Plan, settings: BaseSettings) -> dict[str, Any]:
    """What `webcrawl recrawl` needs to run the crawl again."""
    feeds = ((str(uri), options) for uri, options in settings.getdict("FEEDS").items() if options.get("overwrite"))
    return {
        "arguments": plan.public_arguments | {k: v for k, v in plan.options.public.items() if k != "offline"},
        "directory": str(Path.cwd()),
        "settings": os.environ.get("SCRAPY_SETTINGS_MODULE", "webcrawl.settings"),
        "feeds": [
            f"{uri}:{options['format']}"
            for uri, options in feeds
            if "format" in options and "://" not in uri and not options.get("temporary")
        ],
    }
