"""Start Chromium through scrapy-playwright, and open pages in it."""

import asyncio
import itertools
import os
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Page
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler

from webcrawl.errors import WebcrawlError
from webcrawl.fetching.browser.relay import AssetCache, Relay
from webcrawl.fetching.browser.tab import Tab
from webcrawl.fetching.crawl import Component
from webcrawl.fetching.failures import FetchError, StoppedError
from webcrawl.web.reasons import Cause, Reason

MOST_TABS = 4
CLOSING_TIME = 10.0

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_FLAGS = (
    # Whatever slips past the relay, such as a prefetch or WebRTC, finds no network.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
)
_HOW_TO_GET = (
    "Install Chromium (apt install chromium), or run `playwright install chromium`, "
    "or set WEBCRAWL_BROWSER to a Chrome or Chromium program."
)


class _Handler(ScrapyPlaywrightDownloadHandler):  # type: ignore[misc]
    async def start(self, launch_options: dict[str, Any]) -> None:
        """Left alone, the handler starts Playwright with the engine, whether or not any page will need it."""
        self.config.launch_options = launch_options | self.config.launch_options
        self.config.max_pages_per_context, self.config.target_closed_max_retries = 1, 0
        await self._maybe_launch_in_thread()
        await self._maybe_launch_browser()


class Browser(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self.cache = AssetCache()
        self._handler = _Handler(crawler)
        self._started: asyncio.Future[None] | None = None
        self._tabs = asyncio.Semaphore(MOST_TABS)
        self._serial = itertools.count()

    @asynccontextmanager
    async def open(self, response: Response, *, may_navigate: bool = False) -> AsyncIterator[Tab]:
        """A tab that shows a page which has been fetched already. Trouble with it is raised as FetchError.

        Each tab has a context of its own, so that a hang or a leak ends with it. Unless it `may_navigate`,
        the tab stays on its page and only notes where a script wanted to go.
        """
        self._started = self._started or asyncio.ensure_future(self._start())
        await asyncio.shield(self._started)
        if self.crawl.stopping.is_set():
            raise StoppedError
        async with self._tabs:
            tab = Tab(Relay(self.crawler, self.cache, response, may_navigate=may_navigate), self.options.timeout)
            context = f"tab{next(self._serial)}"
            try:
                await tab.patiently(self._handler.download_request(self._request(response, tab, context)))
                yield tab
            except PlaywrightError as error:
                cause = "crashed" if "crash" in error.message.lower() else f"failed: {error.message.splitlines()[0]}"
                raise FetchError(Reason(Cause.BROWSER, f"the browser {cause}"[:200], retry=True)) from error
            finally:
                tab.relay.close()
                await self._close_context(context)

    def _request(self, response: Response, tab: Tab, context: str) -> Request:
        async def prepare(page: Page, _request: Request) -> None:
            await tab.attach(page)

        meta = {
            "playwright": True,
            "playwright_include_page": True,
            "playwright_context": context,
            "playwright_context_kwargs": {
                "user_agent": self.options.agent,
                "service_workers": "block",
                "accept_downloads": False,
            },
            "playwright_page_init_callback": prepare,
            "playwright_page_goto_kwargs": {"wait_until": "commit", "timeout": 0},
            "playwright_page_methods": response.request.meta.get("playwright_page_methods")
            if response.request
            else None,
            "verbatim_url": True,
        }
        return Request(response.url, meta=meta)

    async def _start(self) -> None:
        named = os.environ.get("WEBCRAWL_BROWSER")
        program = next(filter(None, map(shutil.which, [named] if named else _PROGRAMS)), None)
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # Chromium's sandbox refuses to run as root
        options = {
            "executable_path": program,
            "args": list(_FLAGS),
            "chromium_sandbox": not is_root,
            "handle_sigint": False,
        }
        try:
            if named and not program:
                raise PlaywrightError(f"WEBCRAWL_BROWSER is {named}, which is not a program")
            await self._handler.start(options)
        except PlaywrightError as error:
            cause = error.message.splitlines()[0] if program or named else "none was found"
            self.crawl.stop(WebcrawlError(f"render needs Chromium: {cause}. {_HOW_TO_GET}"))

    async def _close_context(self, name: str) -> None:
        if opened := self._handler.context_wrappers.get(name):
            await _quietly(opened.context.close())

    async def close(self) -> None:
        if self._started:
            await _quietly(self._started)
            await _quietly(self._handler.close())


async def _quietly(closing: Any) -> None:
    # Ctrl-C reaches Playwright's own process too, and then it raises a plain Exception.
    with suppress(Exception):
        await asyncio.wait_for(closing, CLOSING_TIME)
