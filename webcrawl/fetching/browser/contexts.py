"""Browser contexts, which cost more to make than a small page does to render, and so are used again."""

import asyncio
from collections.abc import Awaitable
from contextlib import ExitStack, suppress
from importlib.resources import files

from playwright.async_api import Browser, BrowserContext, Frame, Request, Route
from playwright.async_api import Error as PlaywrightError

from webcrawl.fetching.browser.loads import Loads
from webcrawl.fetching.browser.relay import Relay
from webcrawl.web import urls

PAGES_FOR_A_CONTEXT = 50  # then it is closed, and the memory that its pages leaked goes with it
PAGES_BETWEEN_COLLECTIONS = 4  # of garbage: Chromium would keep some 3 MB for each page
CLEARING_TIME = 3.0
CLOSING_TIME = 10.0

WATCH = files(__package__).joinpath("watch.js").read_text()
# A blank page that a script goes to keeps the origin, so it can clear what the last page wrote as it left.
_LEAVE = "location.replace('about:blank')"
_CLEAR_TAB = "sessionStorage.clear(); localStorage.clear(); name = ''"


class SiteContext:
    """A context with one page. It is used again only for the same origin, so nothing can pass between sites.

    It is also cleared in between, so that a page does not depend on which came before it.
    """

    def __init__(self, origin: str) -> None:
        self.origin, self.loads = origin, Loads()
        self.relay: Relay | None = None
        self.until_cleared = ExitStack()
        self.is_spent = False
        self._context: BrowserContext | None = None
        self._pages = 0

    @property
    def is_open(self) -> bool:
        return self._context is not None

    async def open(self, browser: Browser, *, user_agent: str | None) -> None:
        self._context = await browser.new_context(
            user_agent=user_agent, service_workers="block", accept_downloads=False
        )
        self.page = await self._context.new_page()
        self._session = await self._context.new_cdp_session(self.page)
        self._context.on("page", self._spend)
        self.page.on("close", self._spend)
        self.page.on("crash", self._spend)
        self.page.on("framenavigated", self._note_origin)
        await asyncio.gather(
            self._context.route("**", lambda route: route.abort()),  # pop-ups
            self.page.route("**", self._answer),
            self.page.add_init_script(WATCH),
            self.loads.listen(self.page, self._session),
        )

    async def clear(self) -> None:
        self._pages += 1
        self.relay = None
        self.until_cleared.close()
        async with self.page.expect_navigation(url="about:blank", wait_until="commit", timeout=0):
            await self._session.send("Runtime.evaluate", {"expression": _LEAVE})
        await asyncio.gather(
            self.page.evaluate(_CLEAR_TAB),
            self._session.send("Storage.clearDataForOrigin", {"origin": self.origin, "storageTypes": "all"}),
            self._session.send("Page.resetNavigationHistory"),
            self.page.context.clear_cookies(),
        )
        if self._pages % PAGES_BETWEEN_COLLECTIONS == 0:
            await self._session.send("HeapProfiler.collectGarbage")
        self.loads.forget_page()
        self.is_spent |= self._pages >= PAGES_FOR_A_CONTEXT

    async def close(self) -> None:
        if self._context:
            await quietly(self._context.close())

    async def _answer(self, route: Route, asked: Request) -> None:
        with suppress(PlaywrightError):  # the page has gone on, or closed
            await (self.relay.answer(route, asked) if self.relay else route.abort())

    def _note_origin(self, frame: Frame) -> None:
        if frame.url.startswith(urls.WEB_SCHEMES) and not frame.url.startswith(f"{self.origin}/"):
            self._spend()

    def _spend(self, _: object = None) -> None:
        self.is_spent = True


class ContextPool:
    """Keeps at most `size` contexts, for callers who hold no more than that at once."""

    def __init__(self, size: int) -> None:
        self._size, self._in_use = size, 0
        self._idle: list[SiteContext] = []

    async def take(self, origin: str) -> SiteContext:
        context = next((each for each in self._idle if each.origin == origin and not each.is_spent), None)
        if context:
            self._idle.remove(context)
        while not context and self._idle and self._in_use + len(self._idle) >= self._size:
            await self._idle.pop(0).close()
        self._in_use += 1
        return context or SiteContext(origin)

    async def give_back(self, context: SiteContext, *, is_reusable: bool) -> None:
        """One that cannot be cleared in good time is closed, so a page that hangs holds up no other."""
        try:
            is_cleared = is_reusable and not context.is_spent and await quietly(context.clear(), CLEARING_TIME)
            if is_cleared and not context.is_spent:
                self._idle.append(context)
            else:
                await context.close()
        finally:
            self._in_use -= 1


async def quietly(action: Awaitable[object], seconds: float = CLOSING_TIME) -> bool:
    """Returns whether it worked."""
    # Ctrl-C reaches Playwright's own process too, and then it raises a plain Exception.
    with suppress(Exception):
        await asyncio.wait_for(action, seconds)
        return True
    return False
