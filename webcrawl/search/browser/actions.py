"""What a person does in the browser: type, submit, and go on to more results."""

from webcrawl.fetching.browser.interactions import DESCRIBE_CONTROL
from webcrawl.fetching.browser.paging import control_in, press, shown_in
from webcrawl.fetching.browser.tab import Tab
from webcrawl.reading.page import Page
from webcrawl.reading.search_controls import is_search_control
from webcrawl.search.forms.alternatives import SearchBox, search_boxes, search_openers
from webcrawl.search.forms.terms import agreement_on

# Set the value through the prototype's setter, as frameworks such as React ignore a plain assignment.
_SET_VALUE = """(control, value) => {
  const isTick = control.matches("[type=checkbox], [type=radio]");
  if (isTick) return void (control.checked !== value.length > 0 && control.click());
  if (control.options) for (const option of control.options) option.selected = [value].flat().includes(option.value);
  else Object.getOwnPropertyDescriptor(Object.getPrototypeOf(control), "value")?.set.call(control, value);
  for (const name of ["input", "change", "keyup"]) control.dispatchEvent(new Event(name, { bubbles: true }));
}"""
_ENTER = """(box) => {
  const key = { key: "Enter", code: "Enter", keyCode: 13, which: 13, bubbles: true, cancelable: true };
  const unhandled = ["keydown", "keypress", "keyup"].map((name) => box.dispatchEvent(new KeyboardEvent(name, key)));
  if (unhandled.every(Boolean)) box.form?.requestSubmit();
}"""


async def reveal_box(tab: Tab, *, accept: bool) -> Page:
    """Return the settled page. If it shows no search box, first press the button that opens one."""
    await tab.settle()
    page = await shown_in(tab)
    if accept and await agree(tab, page):
        page = await shown_in(tab)
    for selector in search_boxes(page):
        if await _is_shown(tab, selector):
            return page
    for selector in search_openers(page):
        button = control_in(tab, selector)
        if await _is_shown(tab, selector) and is_search_control(
            *await tab.patiently(button.evaluate(DESCRIBE_CONTROL))
        ):
            await press(tab, button)
            return await shown_in(tab)
    return page


async def _is_shown(tab: Tab, selector: str) -> bool:
    return await tab.patiently(control_in(tab, selector).is_visible())


async def agree(tab: Tab, page: Page) -> bool:
    """Agree to the terms that the page shows, if it shows any."""
    agreement = agreement_on(page)
    if not agreement or not agreement.to_press or not await _is_shown(tab, agreement.to_press[-1]):
        return False
    for selector in agreement.to_press:
        await press(tab, control_in(tab, selector))
    return True


async def type_query(tab: Tab, box: SearchBox, query: str) -> None:
    for selector, value in box.other_values:
        await tab.patiently(
            control_in(tab, selector).evaluate(_SET_VALUE, value if isinstance(value, str) else list(value))
        )
    field = control_in(tab, box.field)
    if query and await _is_shown(tab, box.field):
        await tab.patiently(field.fill(query[:-1]))
        await tab.patiently(field.press_sequentially(query[-1]))  # some scripts listen for keys alone
    elif query:
        await tab.patiently(field.evaluate(_SET_VALUE, query))
    await tab.settle()


async def submit_query(tab: Tab, box: SearchBox) -> None:
    field = control_in(tab, box.field)
    buttons = await tab.patiently(control_in(tab, box.button).count()) if box.button else 0
    if box.button and buttons:
        await press(tab, control_in(tab, box.button))
    elif await tab.patiently(field.count()):  # typing alone may have replaced the page
        await tab.patiently(field.press("Enter") if await tab.patiently(field.is_visible()) else field.evaluate(_ENTER))
        await tab.settle()
