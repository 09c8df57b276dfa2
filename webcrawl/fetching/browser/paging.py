"""Page through a listing in the browser: by "next", by "load more", or by scrolling."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Locator
from playwright.async_api import Response as BrowserResponse

from webcrawl.fetching.browser.tab import Tab
from webcrawl.fetching.redirects import REDIRECTS
from webcrawl.reading.page import Page
from webcrawl.reading.paging.next_step import next_controls
from webcrawl.web import reasons, urls

SCROLLING = "scrolling"
MOST_IDLE_SCROLLS = 4  # of a grid, with no new row: then it has drawn them all

_DATA = ("xhr", "fetch", "document")
_LOOKS_PRESSABLE = """(it) => {
  const style = getComputedStyle(it);
  const isControl = it.matches("a[href], area, button, input, [role=button], [onclick], [tabindex]");
  return style.pointerEvents !== "none" && (isControl || style.cursor === "pointer");
}"""
_SCROLL_GRID = """() => [...document.querySelectorAll("div, tbody")].some((pane) => {
  const scrolls = pane.scrollHeight > pane.clientHeight + 1 && /auto|scroll/.test(getComputedStyle(pane).overflowY);
  const top = pane.scrollTop;
  if (scrolls && pane.querySelector("tr, [role=row]")) pane.scrollBy({ top: pane.clientHeight, behavior: "instant" });
  return pane.scrollTop > top;
})"""
_STAY_IN_TAB = "(it) => [it, it.form].forEach((each) => each?.removeAttribute('target'))"


class PagingStop(Enum):
    LAST_PAGE = auto()  # no control leads on, and scrolling brings nothing
    NOTHING_MORE = auto()  # the site was asked for more, and answered with nothing new
    STUCK = auto()  # a control offers more, but pressing it does nothing
    FAILED = auto()  # a request for more was refused or failed
    ENOUGH = auto()  # the caller wanted no more


@dataclass
class PagingEnd:
    stop: PagingStop = PagingStop.ENOUGH
    detail: str = ""  # the control that was pressed last, or the request that failed and why
    pagers: list[str] = field(default_factory=list)  # what led on, each once


class DataWatch:
    """How the site has answered a tab's requests for pages and data since `reset`."""

    def __init__(self, tab: Tab) -> None:
        self._tab = tab
        self.reset()
        tab.on_response(self._note)

    def reset(self) -> None:
        self.was_answered, self._error = False, ""
        self._tab.relay.refused = None

    @property
    def failure(self) -> str:
        return self._tab.relay.refused or self._error

    def _note(self, response: BrowserResponse) -> None:
        is_own = urls.split(response.url).host == urls.split(self._tab.page.url).host
        if response.request.resource_type not in _DATA or response.status in REDIRECTS:
            return
        if response.status < 400 or response.status == 404:  # many a site answers 404 past its last page
            self.was_answered |= is_own
        elif is_own or reasons.for_status(response.status).retry:
            self._error = f"{response.url}: {reasons.for_status(response.status)}"


async def page_through(
    tab: Tab, take: Callable[[Page], bool], *, selector: str | None = None, wants_more: Callable[[], bool] | None = None
) -> PagingEnd:
    """Go on from the page that the tab shows, which the caller has read already.

    `take` is given the page after each step, and says whether it held anything new. After "load more" it holds the
    earlier records too. `selector` names the control to press. Raises FetchError.
    """
    end, watch = PagingEnd(), DataWatch(tab)
    idle_scrolls = 0
    while not wants_more or wants_more():
        watch.reset()
        if await tab.patiently(tab.page.evaluate(_SCROLL_GRID)):  # a grid may draw only the rows that are in view
            await tab.settle()
            idle_scrolls = 0 if take(await shown_in(tab)) else idle_scrolls + 1
            if idle_scrolls < MOST_IDLE_SCROLLS:
                continue
        idle_scrolls = 0
        pressed = way = await _press_next(tab, selector)
        if not (pressed and take(await shown_in(tab))):
            way = SCROLLING
            await _scroll_on(tab)
            if not take(await shown_in(tab)):
                end.stop, end.detail = _why_no_more(watch, pressed), watch.failure or pressed
                break
        if way not in end.pagers:
            end.pagers.append(way)
    return end


async def shown_in(tab: Tab) -> Page:
    return Page.of_html(await tab.html(), tab.page.url)


def control_in(tab: Tab, selector: str) -> Locator:
    return tab.page.locator(f"css={selector}").first


async def press(tab: Tab, control: Locator) -> None:
    """By events and not the mouse, which a cookie banner would catch. It stays in this tab."""
    with suppress(PlaywrightError):  # the page has moved on already
        await tab.patiently(control.evaluate(_STAY_IN_TAB))
        await tab.patiently(control.dispatch_event("click"))
    await tab.settle()


def _why_no_more(watch: DataWatch, pressed: str) -> PagingStop:
    if watch.failure:
        return PagingStop.FAILED
    if watch.was_answered:
        return PagingStop.NOTHING_MORE
    return PagingStop.STUCK if pressed else PagingStop.LAST_PAGE


async def _press_next(tab: Tab, selector: str | None) -> str:
    """Press the control that leads on, if there is one, and say which it was."""
    for description, path in next_controls(await shown_in(tab), selector=selector):
        control = control_in(tab, path)
        if await tab.patiently(control.is_visible()) and (
            selector or await tab.patiently(control.evaluate(_LOOKS_PRESSABLE))
        ):
            await press(tab, control)
            return description
    return ""


async def _scroll_on(tab: Tab) -> None:
    if not await tab.scroll(1):  # the list is shorter than the window
        await tab.patiently(tab.page.evaluate("document.dispatchEvent(new Event('scroll', { bubbles: true }))"))
        await tab.settle()
