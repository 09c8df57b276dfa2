"""Use a page as a reader would, so that it asks for what a copy of it will need."""

from collections.abc import Awaitable, Callable
from importlib.resources import files
from typing import Any

MOST_PRESSES = 50
STOPPED_PRESSING = f'"load more" was pressed {MOST_PRESSES} times and still gave more, which the copy lacks'

_STEPS = files(__package__).joinpath("exercise.js").read_text("utf-8")
_SIZE = "document.getElementsByTagName('*').length + ' ' + document.body?.textContent.length"


async def exercise(
    evaluate: Callable[[str], Awaitable[Any]], settle: Callable[[], Awaitable[object]], *, search: bool
) -> bool:
    """Press "load more" while the page grows, then try its `search`. Returns whether it came to the end."""
    sizes: list[str] = []
    while len(sizes) < MOST_PRESSES and await evaluate(f"{_STEPS}.more()"):
        await settle()
        sizes.append(await evaluate(_SIZE))
        if sizes[-1] in sizes[:-1]:
            break
    for step in ("openSearch", "typeInSearch") if search else ():
        if await evaluate(f"{_STEPS}.{step}()"):
            await settle()
    return len(sizes) < MOST_PRESSES
