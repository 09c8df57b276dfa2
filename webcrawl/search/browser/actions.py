"""What a person does in the browser: type, submit, and go on to more results."""

from contextlib import suppress

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Locator

from webcrawl.fetching.browser.tab import Tab
from webcrawl.reading.page import Page
from webcrawl.reading.paging.next_step import next_controls
from webcrawl.search.forms.alternatives import SearchBox, search_openers

SCROLLING = "scrolling"

# Through the prototype's setter, as frameworks such as React ignore a plain assignment.
_SET_VALUE = """(control, value) => {
  Object.getOwnPropertyDescriptor(Object.getPrototypeOf(control), "value")?.set.call(control, value);
  for (const name of ["input", "change", "keyup"]) control.dispatchEvent(new Event(name, { bubbles: true }));
}"""
_ENTER = """(box) => {
  const key = { key: "Enter", code: "Enter", keyCode: 13, which: 13, bubbles: true, cancelable: true };
  const unhandled = ["keydown", "keypress", "keyup"].map((name) => box.dispatchEvent(new KeyboardEvent(name, key)));
  if (unhandled.every(Boolean)) box.form?.requestSubmit();
}"""


async def shown_in(tab: Tab) -> Page:
    return Page.of_html(await tab.html(), tab.page.url)


async def reveal_box(tab: Tab) -> Page:
    """The page at rest, once a button that opens its search has been pressed, if it needs that."""
    await tab.settle()
    page = await shown_in(tab)
    for selector in search_openers(page):
        if await _press_if_shown(tab, selector):
            return await shown_in(tab)
    return page


async def type_query(tab: Tab, box: SearchBox, query: str) -> None:
    for selector, value in box.other_values:
        await tab.patiently(_control(tab, selector).evaluate(_SET_VALUE, value))
    field = _control(tab, box.field)
    if await tab.patiently(field.is_visible()):
        await tab.patiently(field.fill(query[:-1]))
        await tab.patiently(field.press_sequentially(query[-1]))  # some scripts listen for keys alone
    else:
        await tab.patiently(field.evaluate(_SET_VALUE, query))
    await tab.settle()


async def submit_query(tab: Tab, box: SearchBox) -> None:
    field = _control(tab, box.field)
    buttons = await tab.patiently(_control(tab, box.button).count()) if box.button else 0
    if box.button and buttons:
        await _press(tab, _control(tab, box.button))
    elif await tab.patiently(field.count()):  # typing alone may have replaced the page
        await tab.patiently(field.press("Enter") if await tab.patiently(field.is_visible()) else field.evaluate(_ENTER))
        await tab.settle()


async def press_next(tab: Tab, selector: str | None) -> str | None:
    """Press the control that leads to more results, and say which it was."""
    for description, control in next_controls(await shown_in(tab), selector=selector):
        if await _press_if_shown(tab, control):
            return description
    return None


async def scroll_on(tab: Tab) -> None:
    if not await tab.scroll(1):  # the list is shorter than the window
        await tab.patiently(tab.page.evaluate("document.dispatchEvent(new Event('scroll', { bubbles: true }))"))
        await tab.settle()


def _control(tab: Tab, selector: str) -> Locator:
    return tab.page.locator(f"css={selector}").first


async def _press_if_shown(tab: Tab, selector: str) -> bool:
    control = _control(tab, selector)
    if is_shown := await tab.patiently(control.is_visible()):
        await _press(tab, control)
    return is_shown


async def _press(tab: Tab, control: Locator) -> None:
    """By an event and not the mouse, which a cookie banner would catch. It stays in this tab."""
    with suppress(PlaywrightError):  # the page has moved on already
        await tab.patiently(control.evaluate("(it) => [it, it.form].forEach((e) => e?.removeAttribute('target'))"))
        await tab.patiently(control.dispatch_event("click"))
    await tab.settle()
