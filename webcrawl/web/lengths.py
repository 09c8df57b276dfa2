"""Parameters that set a listing's length, by links that double and halve it. Their values have no end."""

import re
from collections.abc import Callable

from webcrawl.web import urls
from webcrawl.web.choices import choices_in, is_page_number
from webcrawl.web.families import LONGER, Kind, Variant

_SHORTER = "shorter"
_COUNT = re.compile(r"\d{1,18}")
_LEAST_LENGTH = 10  # among smaller numbers, a record's neighbours are often its half and its double


class Lengths:
    """A parameter is taken for a length once a page has both links, each labelled with one word such as "more"."""

    def __init__(self) -> None:
        self._known: set[tuple[str, str]] = set()  # a site, and a parameter's name
        self._last: tuple[str, str, str] | None = None  # a page, a parameter's name and a step

    def variant_of(self, url: str, text: str, page: str, is_known: Callable[[str], bool]) -> Variant | None:
        """A longer listing is followed as a pager is. A shorter one, and a length that is passed on, are sampled."""
        address, _, query = url.partition("?")
        if not query or "?" not in page:
            return None
        site = urls.split(url).site
        if address != page.partition("?")[0]:
            is_passed_on = query in choices_in(page).made and (site, query.partition("=")[0]) in self._known
            return Variant(url, page, address, Kind.GROWING) if is_passed_on and is_known(address) else None
        if not text.strip().isalpha() or not (resizing := _resizing(url, page)):
            return None
        name, step, length = resizing
        if self._last == (page, name, _SHORTER if step == LONGER else LONGER) and length >= _LEAST_LENGTH:
            self._known.add((site, name))
        self._last = (page, name, step)
        if (site, name) not in self._known:
            return None
        if step == LONGER:
            return Variant(url, page, address, Kind.CHOICES, LONGER)
        return Variant(url, page, address, Kind.GROWING)


def _resizing(url: str, page: str) -> tuple[str, str, int] | None:
    """The name of the page's number that the link doubles or halves, which of the two it does, and the number."""
    ours, theirs = choices_in(url).made, choices_in(page).made
    if len(ours - theirs) != 1 or len(theirs - ours) != 1:
        return None
    (name, _, new), (own_name, _, old) = (each.partition("=") for each in (*(ours - theirs), *(theirs - ours)))
    if name != own_name or not (_COUNT.fullmatch(new) and _COUNT.fullmatch(old)) or is_page_number(f"{name}={new}"):
        return None
    step = {2 * int(old): LONGER, int(old) // 2: _SHORTER}.get(int(new))
    return (name, step, int(old)) if step else None
