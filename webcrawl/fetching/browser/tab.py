"""One page in the browser: wait until it has settled, scroll it, and read it."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from importlib.resources import files
from typing import Any, TypeVar

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Page
from playwright.async_api import Response as BrowserResponse

from webcrawl.fetching.browser.contexts import SiteContext
from webcrawl.fetching.browser.interactions import interact
from webcrawl.fetching.browser.relay import Relay
from webcrawl.fetching.failures import FetchError
from webcrawl.web import urls
from webcrawl.web.reasons import Cause, Reason

QUIET = 0.3  # a page that cannot be proved idle has settled after this many seconds with no request, change or timer
RESTLESS = 6.0  # a page that only polls or animates is read after this long
LONGEST_SETTLING = 10  # in timeouts
MOST_SCROLLS = 20
_POLL = 0.05

_SCROLL, _SNAPSHOT, _UNVEIL = (
    files(__package__).joinpath(f"{name}.js").read_text() for name in ("scroll", "snapshot", "unveil")
)
_SNAPSHOT_FOR_A_COPY = f"(to) => {{ const undo = ({_UNVEIL})(), html = ({_SNAPSHOT})(to); undo(); return html }}"
_LOOK = "window.__webcrawl?.look()"
_IGNORES_SCROLLING = "window.__webcrawl?.ignoresScrolling()"
_NO_PAGE_YET: dict[str, Any] = {"changes": None, "isBusy": True, "isIdle": False}

T = TypeVar("T")


class Tab:
    page: Page

    def __init__(self, relay: Relay, timeout: float) -> None:
        self.relay, self._timeout = relay, timeout
        self.is_still_growing = False  # when `scroll` gave up

    async def attach(self, context: SiteContext) -> None:
        self._context, self.page = context, context.page
        self.page.set_default_timeout(self._timeout * 1000)
        context.relay = self.relay
        await self.relay.cookies.give(context.session)

    def on_response(self, listener: Callable[[BrowserResponse], None]) -> None:
        self.page.on("response", listener)
        self._context.until_cleared.callback(self.page.remove_listener, "response", listener)

    async def patiently(self, action: Awaitable[T]) -> T:
        """Raises FetchError if the page keeps the browser busy for a whole timeout, with no request to wait for."""
        doing, deadline = asyncio.ensure_future(action), time.monotonic() + LONGEST_SETTLING * self._timeout
        try:
            while not (await asyncio.wait([doing], timeout=self._timeout))[0]:
                is_waiting = self.relay.in_flight or time.monotonic() - self.relay.last_new_path < self._timeout
                if (hasattr(self, "page") and not is_waiting) or time.monotonic() > deadline:
                    raise FetchError(
                        Reason(
                            Cause.BROWSER,
                            f"the page kept the browser busy for {self._timeout:g} s (timeout)",
                            retry=True,
                        )
                    )
            return doing.result()
        finally:
            doing.cancel()

    async def settle(self) -> None:
        """Wait until the page is idle: nothing is open that could change it. Failing that, until it is quiet.

        Quiet is counted in polls and not in seconds, because a page that is computing or starved of CPU is not quiet.
        """
        began = worked = time.monotonic()
        loads, last, quiet_polls = self._context.loads, None, 0
        while (now := time.monotonic()) - began < LONGEST_SETTLING * self._timeout and not self._is_restless(worked):
            events = loads.events
            look = await self._evaluate(_LOOK) or _NO_PAGE_YET
            is_loading = self.relay.in_flight or loads.events != events
            if look["isIdle"] and not is_loading and loads.are_done(look["scriptsRun"]):
                break
            was_working = time.monotonic() - now > QUIET and now - began < self._timeout
            worked = time.monotonic() if was_working else worked
            before, last = last, (look["changes"], self.relay.requests, loads.events)
            is_busy = was_working or look["isBusy"] or self.relay.in_flight or loads.are_arriving or last != before
            quiet_polls = 0 if is_busy else quiet_polls + 1
            if quiet_polls >= round(QUIET / _POLL):
                break
            await asyncio.sleep(_POLL)
        loads.forget_scripts()

    def _is_restless(self, since: float) -> bool:
        enough = max(since, self.relay.last_new_path) + RESTLESS
        return time.monotonic() > enough and not any(asked < enough for asked in self.relay.in_flight.values())

    async def scroll(self, times: int = MOST_SCROLLS) -> bool:
        """Go to the end of the page, and again while that makes it longer. Returns whether it moved at all."""
        # For a copy it always moves, as styles may load pictures only when they come into view.
        if not self.relay.makes_a_copy and await self._evaluate(_IGNORES_SCROLLING):
            return False
        for done in range(times):
            if not await self._evaluate(_SCROLL):
                return done > 0
            await self.settle()
        self.is_still_growing = times == MOST_SCROLLS and bool(await self._evaluate(_SCROLL))
        return True

    async def wait_for(self, selector: str) -> bool:
        deadline = time.monotonic() + self._timeout
        while not await self.patiently(self.page.locator(f"css={selector}").count()):
            if time.monotonic() > max(deadline, self.relay.last_new_path + self._timeout) or self.relay.moves_to:
                return False
            await asyncio.sleep(_POLL)
        return True

    async def html(self) -> str:
        await self.relay.cookies.take()
        script = _SNAPSHOT_FOR_A_COPY if self.relay.makes_a_copy else _SNAPSHOT
        return str(await self.patiently(self.page.evaluate(script, self.relay.moves_to)))

    async def interact(self, *, search: bool) -> bool:
        """Returns whether "load more" came to an end."""
        return await interact(self._evaluate, self.settle, search=search)

    async def back_to_top(self) -> None:
        """A page that is scrolled may hide its header."""
        await self._evaluate("scrollTo({top: 0, behavior: 'instant'})")
        await self.settle()

    async def links(self) -> set[str]:
        found = await self._evaluate("[...document.links].map((link) => link.href)") or ()
        return {url for url in map(urls.address, found) if url and url.startswith(urls.WEB_SCHEMES)}

    async def _evaluate(self, script: str) -> Any:
        try:
            return await self.patiently(self.page.evaluate(script))
        except PlaywrightError as error:
            if "context was destroyed" not in error.message:  # which only means that the page moved on
                raise
            return None
