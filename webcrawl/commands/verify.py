"""`webcrawl verify`: open a mirror's pages in Chromium, and say whether the copy works."""

import asyncio
import sys
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from typing import Any

from scrapy.crawler import AsyncCrawlerProcess
from scrapy.http import Response

from webcrawl import values
from webcrawl.commands.flags import add_flags, given, with_bare_switches
from webcrawl.commands.parser import Parser
from webcrawl.commands.recrawl import directory_of, repeat_crawl
from webcrawl.commands.running import run_spider
from webcrawl.errors import Exit, OptionError, WebcrawlError, harmless
from webcrawl.extensions.progress import QUIET_SETTING
from webcrawl.fetching.control import control_of
from webcrawl.fetching.failures import StoppedError
from webcrawl.fetching.meta import Keep
from webcrawl.fetching.open_run import TEMPORARY_SETTING, run_of
from webcrawl.fetching.plan import Plan
from webcrawl.mirror.serving.server import mirror_folder, served_for_inspection
from webcrawl.options import Options
from webcrawl.project import own_settings
from webcrawl.report.page import write_report
from webcrawl.report.summary import summarize
from webcrawl.spiders.base import BaseSpider
from webcrawl.store import graph, outcomes, served
from webcrawl.store.database import Store, is_in_use
from webcrawl.store.runs import Run, last_run
from webcrawl.summary import Summary
from webcrawl.verify.findings import Findings, sample
from webcrawl.verify.inspector import inspector_for
from webcrawl.web.scope import Scope
from webcrawl.words import duration

_GIVEN_AGAIN = ("header", "proxy", "cookies", "delay", "delay_factor")
_FOR_THE_SITE = (
    *_GIVEN_AGAIN, "scope", "assets", "traps", "robots", "user_agent", "contact", "concurrency", "timeout", "ca_file",
    "login", "username", "insecure", "private", "skip_types",
)  # fmt: skip


def main(words: list[str]) -> Exit:
    table = [row for row in Options.table() if row.name in _GIVEN_AGAIN]
    parser = Parser(prog="webcrawl verify", description="Open a mirror's pages in Chromium, and write verify.csv.")
    parser.add_argument("out", type=Path, metavar="OUT", help="The mirror's folder.")
    parser.add_argument("--live", action="store_true", help="Also compare text and screenshot with the site.")
    parser.add_argument("--repair", action="store_true", help="Fetch what is missing, under the crawl's own rules.")
    parser.add_argument("--pages", metavar="N", help="Open only so many pages, spread over the site.")
    add_flags(parser, table, "for --live and --repair, in place of what the crawl had")
    parser.set_defaults(starts=[])
    parsed = parser.parse_args(with_bare_switches(words, table))
    try:
        most = None if parsed.pages is None else values.count(1)(parsed.pages)
    except ValueError as error:
        raise OptionError(f"--pages {parsed.pages}: {error}") from None
    options = given(parsed, table)
    options |= {"cookies": str(Path(options["cookies"]).expanduser().absolute())} if "cookies" in options else {}
    Options.read(options)
    folder = mirror_folder(parsed.out).absolute()
    if is_in_use(folder):
        raise WebcrawlError(f"{folder} is in use by a crawl; verify it when that has ended")
    with Store(folder) as store:
        run, spider = last_run(store), store.meta("spider")
    assert run
    if parsed.repair:
        code = repeat_crawl(folder, spider, run, options | {"_repair": str(most or 0)}).returncode
        if not parsed.live or code not in (Exit.COMPLETE, Exit.PROBLEMS):
            return Exit(code) if code in list(Exit) else Exit.FAILED
    with Store(folder) as store:
        return _verify(store, run, most, options if parsed.live else None)


def _verify(store: Store, run: Run, most: int | None, live_options: dict[str, str] | None) -> Exit:
    began, stored = time.monotonic(), run.invocation["arguments"]
    extent = Options.read({name: stored[name] for name in ("scope", "assets") if name in stored})
    scope = Scope(extent.scope, assets_anywhere=extent.assets == "any")
    for url in graph.start_urls(store):
        scope.add_start(url)
    findings, every = Findings(store, scope), served.page_urls(store)
    findings.check_files()
    if live_options is None:
        asyncio.run(_inspect(findings, sample(every, most)))
    else:
        arguments = {name: stored[name] for name in _FOR_THE_SITE if name in stored} | live_options
        if not _compare_with_site(findings, sample(every, most), arguments, directory_of(store.folder, run)):
            return Exit.INCOMPLETE
    summary = summarize(store, scope, cut_short="stopped" if outcomes.count_pending(store) else "")
    about_the_crawl = [] if summary.status is Exit.COMPLETE else [f"the crawl is {summary.verdict}"]
    summary.notes += about_the_crawl
    summary.conclude(Exit.COMPLETE, "the copy works")
    notes = findings.conclude(summary, advice="webcrawl verify --repair fetches what is missing")
    if findings.not_compared and summary.status is Exit.COMPLETE:
        summary.conclude(Exit.INCOMPLETE, "incomplete: not every page could be compared with the site")
    elif about_the_crawl and summary.status is Exit.COMPLETE:
        summary.conclude(Exit.COMPLETE, "the pages that the copy has so far work")
    write_report(store, summary)
    lines = [*notes, *about_the_crawl, *summary.results, f"open {store.folder / 'report.html'}"]
    lines[0] += f", in {duration(time.monotonic() - began)}"
    print(harmless("\n  ".join([f"verify: {summary.verdict}", *lines])), file=sys.stderr)
    return summary.status


async def _inspect(findings: Findings, pages: list[str]) -> None:
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    shown = track(pages, "verify", console=console, transient=True, disable=not console.is_terminal)
    with served_for_inspection(findings.store.folder) as addresses:
        async with inspector_for(addresses, {}) as inspector:
            await inspector.inspect(shown, findings.add, home=served.home_url(findings.store))


def _compare_with_site(findings: Findings, pages: list[str], arguments: dict[str, str], directory: Path) -> bool:
    """Returns whether it came to the end. The crawl that it takes has a folder of its own."""
    settings = own_settings()
    settings.setdict({QUIET_SETTING: True, TEMPORARY_SETTING: True})
    own = {"start": served.home_url(findings.store), "_findings": findings, "_pages": pages}
    with chdir(directory):  # where the crawl's options name their files
        return run_spider(AsyncCrawlerProcess(settings), ComparingSpider, arguments | own) is Exit.COMPLETE


class ComparingSpider(BaseSpider):
    name = "verify"
    _findings: Findings
    _pages: list[str]
    _was_stopped = False

    def make_plan(self) -> Plan:
        return replace(super().make_plan(), keep=Keep.ALL)

    async def start(self) -> AsyncIterator[Any]:
        from webcrawl.verify.comparing import compare

        control, run = control_of(self.crawler), run_of(self.crawler)
        assert run
        for url in graph.start_urls(self._findings.store):
            run.frontier.rules.scope.add_start(url)
        try:
            with control.interruptible(), served_for_inspection(self._findings.store.folder) as addresses:
                await _inspect(self._findings, self._pages)
                async with inspector_for(addresses, {}) as inspector:
                    await compare(self.crawler, inspector, self._findings)
        except WebcrawlError as error:
            control.stop(error)
        except StoppedError:
            self._was_stopped = True
        return
        yield

    def parse(self, response: Response, **kwargs: Any) -> Iterable[Any]:
        return ()

    def finish_crawl(self, store: Store, summary: Summary) -> None:
        if self._was_stopped:
            summary.conclude(Exit.INCOMPLETE, "incomplete: interrupted, and verify.csv is as it was")
        elif summary.status is Exit.FAILED and not control_of(self.crawler).error:
            raise WebcrawlError(f"the site cannot be compared with: {summary.failure or summary.verdict}")
