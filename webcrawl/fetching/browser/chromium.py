"""Start Chromium through scrapy-playwright, and open pages in it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any

from playwright.async_api import Browser as PlaywrightBrowser
from playwright.async_api import BrowserContext
from playwright.async_api import Error as PlaywrightError
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.defer import ensure_awaitable
from scrapy.utils.misc import load_object
from scrapy_playwright.handler import Config
from scrapy_playwright.provider import PlaywrightBrowserProvider

from webcrawl.fetching.browser.launching import launch_failure, launch_options
from webcrawl.fetching.browser.relay import AssetCache, Relay
from webcrawl.fetching.browser.tab import Tab
from webcrawl.fetching.control import control_of
from webcrawl.fetching.failures import FetchError, StoppedError
from webcrawl.fetching.plan import options_of
from webcrawl.web.reasons import Cause, Reason

MOST_TABS = 4
CLOSING_TIME = 10.0


class Browser:
    """scrapy-playwright's PLAYWRIGHT_* settings say how it is launched."""

    def __init__(self, crawler: Crawler) -> None:
        self.cache = AssetCache()
        self._crawler, self._options, self._control = crawler, options_of(crawler), control_of(crawler)
        self._config = Config.from_settings(crawler.settings)
        self._provider = load_object(crawler.settings["PLAYWRIGHT_BROWSER_PROVIDER"] or PlaywrightBrowserProvider)(
            self._config
        )
        self._started: asyncio.Future[PlaywrightBrowser | None] | None = None
        self._tabs = asyncio.Semaphore(MOST_TABS)

    @asynccontextmanager
    async def open(self, response: Response, *, may_navigate: bool = False) -> AsyncIterator[Tab]:
        """A tab that shows a page which has been fetched already. Trouble with it is raised as FetchError.

        Each tab has a context of its own, so that a hang or a leak ends with it. Unless it `may_navigate`,
        the tab stays on its page and only notes where a script wanted to go.
        """
        async with self._tabs:
            browser, context = await self._running(), None
            tab = Tab(Relay(self._crawler, self.cache, response, may_navigate=may_navigate), self._options.timeout)
            try:
                context = await browser.new_context(
                    user_agent=self._options.agent or None, service_workers="block", accept_downloads=False
                )
                await tab.patiently(_show(response, tab, context))
                yield tab
            except PlaywrightError as error:
                cause = "crashed" if "crash" in error.message.lower() else f"failed: {error.message.splitlines()[0]}"
                raise FetchError(Reason(Cause.BROWSER, f"the browser {cause}"[:200], retry=True)) from error
            finally:
                tab.relay.close()
                if context:
                    await _quietly(context.close())

    async def _running(self) -> PlaywrightBrowser:
        """It is launched for the first page, and again if it has died."""
        browser = self._started.result() if self._started and self._started.done() else None
        if not self._started or (browser and not browser.is_connected() and not self._control.is_stopping):
            self._started = asyncio.ensure_future(self._launch(is_first=not self._started))
        browser = await asyncio.shield(self._started)
        if not browser or self._control.is_stopping:
            raise StoppedError
        return browser

    async def _launch(self, *, is_first: bool) -> PlaywrightBrowser | None:
        try:
            self._config.launch_options = launch_options(self._crawler.settings.getdict("PLAYWRIGHT_LAUNCH_OPTIONS"))
            if is_first:
                await self._provider.start()
            browser: PlaywrightBrowser = await self._provider.launch_browser()
        except PlaywrightError as error:
            self._control.stop(launch_failure("render", error))
            return None
        return browser

    async def close(self) -> None:
        if self._started:
            await _quietly(self._started)
            if self._started.done() and not self._started.cancelled() and (browser := self._started.result()):
                await _quietly(browser.close())
            await _quietly(self._provider.close())


async def _show(response: Response, tab: Tab, context: BrowserContext) -> None:
    await tab.attach(page := await context.new_page())
    await page.goto(response.url, wait_until="commit", timeout=0)
    methods = (response.request.meta.get("playwright_page_methods") if response.request else None) or ()
    for each in methods.values() if isinstance(methods, dict) else methods:
        method = partial(each.method, page) if callable(each.method) else getattr(page, each.method)
        each.result = await ensure_awaitable(method(*each.args, **each.kwargs))
        await page.wait_for_load_state()


async def _quietly(closing: Any) -> None:
    # Ctrl-C reaches Playwright's own process too, and then it raises a plain Exception.
    with suppress(Exception):
        await asyncio.wait_for(closing, CLOSING_TIME)
