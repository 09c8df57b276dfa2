"""Faceted URLs: new combinations of parameters or path segments already seen, such as filters and sort orders.

Real content can look the same (book and verse), and no name tells them apart. So they are tried in rounds, and each
page with new content earns further tries.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote_plus

from webcrawl.web import urls
from webcrawl.web.reasons import Cause, Reason

COMBINED = Reason(
    Cause.COMBINATION, "a combination of filters, tags or sort orders, of which others showed nothing new"
)
GROWING = Reason(Cause.COMBINATION, "an address that grows at each step, while the pages show nothing new")

FIRST_TRIES = 30  # for each family of URLs
TRIES_FOR_A_YIELD = 10
TRIES_LIKE_A_YIELD = 3  # earned for each of the rewarded URL's choices, and for its shape

_LONGEST_SHAPE = 4
_SEVERAL_VALUES = re.compile(r"[ ,|~]+")
_EXTENSION = re.compile(r"\.[a-z]\w{1,4}", re.I)
_RECORD_PATH = re.compile(r"(?:/[^\d/ ,|~+%]+){1,4}/(?:\d+|[\da-f-]{24,36})/[^\d/ ,|~+%]+/?")
_PAGE_NUMBER = re.compile(
    r"(?:\w*page\w*|p|pg|pagina|seite|start|offset|skip|from|first)=\d+|page[-_]?\d*|\d+", re.I | re.A
)


class Choices(NamedTuple):
    family: str  # the URL prefix shared by all the combinations
    made: frozenset[str]  # path segments, and parameters as name=value
    size: int  # the number of choices, counting repeats

    @property
    def shape(self) -> str:
        """The number of choices and the parameter names.

        All long URLs share one shape, to bound the number of shapes.
        """
        names = sorted({each.partition("=")[0] for each in self.made if "=" in each})
        return f"{self.size} {names}" if self.size <= _LONGEST_SHAPE else " long"

    @property
    def features(self) -> list[str]:
        return [self.family, self.shape, *self.made]


def names_a_file(url: str) -> bool:
    """Whether the URL is a plain file name, and so has no choices. It is a quick test that most links pass."""
    return "?" not in url and _has_extension(urls.split(url).path)


def record_in(url: str) -> str | None:
    """Return the path if it names one view of a record with a number or UUID, as /admin/books/9/history/ does."""
    path = urls.split(url).path
    return path if _RECORD_PATH.fullmatch(path) else None


def _has_extension(path: str) -> bool:
    return bool(_EXTENSION.fullmatch(posixpath.splitext(path)[1]))


@lru_cache(maxsize=4096)
def choices_in(url: str) -> Choices:
    parts = urls.split(url)
    first, _, rest = parts.path[1:].partition("/")
    if _has_extension(parts.path):
        first, rest = parts.path[1:], ""
    made = [value for segment in rest.split("/") for value in _SEVERAL_VALUES.split(unquote_plus(segment)) if value]
    for pair in filter(None, re.split(r"&(?:amp;)*|;", parts.query)):
        name, _, values = _unescaped(pair).partition("=")
        name = re.sub(r"^(?:amp;)+|\[\d*\]", "", name)
        is_way_back = len(parts.path) > 1 and parts.path in values
        made += [f"{name}={value}" for value in ([""] if is_way_back else _SEVERAL_VALUES.split(values))]
    return Choices(f"{parts.origin}/{first}", frozenset(made), len(made))


def _unescaped(text: str) -> str:
    """Decode percent-escapes, however many times they were applied."""
    return unquote_plus(re.sub("%(?:25)+", "%", text))


def is_variation(url: str, page: str) -> bool:
    """Whether a link changes some of its page's choices, as a filter does. In a path it changes one at most."""
    ours, theirs = choices_in(url), choices_in(page)
    if ours.family != theirs.family:
        return False
    return "?" in url or sum(not _PAGE_NUMBER.fullmatch(each) for each in theirs.made - ours.made) <= 1


def grows(url: str, page: str) -> bool:
    """Whether a link's URL extends its page's URL without adding a choice, as by repeating a parameter."""
    ours, theirs = choices_in(url), choices_in(page)
    if ours.family != theirs.family or len(url) <= len(page):
        return False
    if ours.size > len(ours.made) or (ours.made == theirs.made and "?" in page):
        return True
    if len(added := ours.made - theirs.made) != 1 or len(dropped := theirs.made - ours.made) != 1:
        return False
    (new,), (old,) = added, dropped
    return new.startswith(old) and bool(re.fullmatch(r"[\W_]*\d+", new[len(old) :])) and len(re.findall(r"\d", new)) > 3


def turns_page(url: str, page: str, *, says_next: bool) -> bool:
    """Whether a link leads to another page of the same listing."""
    ours, theirs = choices_in(url).made, choices_in(page).made
    if not ours - theirs or len(theirs - ours) > 1 or grows(url, page):
        return False
    names = [each.partition("=")[0] for each in ours if "=" in each and _PAGE_NUMBER.fullmatch(each)]
    if len(names) > len(set(names)):  # p=2&p=3
        return False
    is_numbered = all(map(_PAGE_NUMBER.fullmatch, ours ^ theirs))
    return len(ours - theirs) <= 2 and (says_next or (is_numbered and not "".join(ours).isdigit()))


class Allowance:
    """The budget of tries for one family of URLs. Each choice and each shape also gets one try of its own."""

    def __init__(self, family: str) -> None:
        self._family = family
        self._credit = Counter({family: FIRST_TRIES - 1})

    def spend(self, waiting: Iterable[tuple[str, str]]) -> list[str]:
        """Choose the URLs to try: first those with credit for a choice or shape, then what the family's budget allows.

        `waiting` holds (URL, linking page) pairs. A growing URL always looks new, so it can use only the family's
        budget.
        """
        chosen, others = [], []
        for url, page in waiting:
            own = [] if grows(url, page) else choices_in(url).features[1:]
            if any(self._credit[feature] >= 0 for feature in own):
                self._credit.subtract(feature for feature in own if self._credit[feature] >= 0)
                chosen.append(url)
            else:
                others.append(url)
        # Neighbours in the list are similar, so take half from its start and spread the other half over the rest.
        left = max(self._credit[self._family] + 1, 0)
        first, rest = others[: (left + 1) // 2], others[(left + 1) // 2 :]
        spread = rest[:: max(len(rest) // max(left // 2, 1), 1)][: left // 2]
        self._credit[self._family] -= len(first) + len(spread)
        return chosen + first + spread

    def reward(self, url: str, times: int = 1) -> None:
        """Add credit for a URL that showed new content. `times` is how many URLs it represents in a sample."""
        family, *own = choices_in(url).features
        self._credit[family] += TRIES_FOR_A_YIELD * times
        self._credit.update(dict.fromkeys(own, TRIES_LIKE_A_YIELD))
