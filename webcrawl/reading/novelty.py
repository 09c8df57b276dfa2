"""Whether pages of one family show anything that the others have not."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from webcrawl.reading.page import Page
from webcrawl.web import combinations

LEAST_WORDS_OF_PROSE = 12
MOST_OWN_LINKS = 2  # of a page that is no listing

_WORD = re.compile(r"\b[^\W\d_]+\b")
_SAYS_NOTHING = re.compile(r"=.*/|(?:^|=)1\d{9}(?:\d{3})?=?$")  # an address, or the time of day to get past caches


class Content(NamedTuple):
    """A page, as hashes."""

    whole: int  # its lines of text, in any order
    parts: frozenset[int] = frozenset()  # its words, paragraphs, table rows and links
    entries: frozenset[int] = frozenset()  # the links that are no variations of its own address


def content_of(page: Page) -> Content:
    own = combinations.choices_in(page.url)
    links: set[int] = set()
    entries: set[int] = set()
    for url in (reference.url for reference in page.references()):
        theirs = combinations.choices_in(url)
        if combinations.grows(url, page.url):
            continue
        # Many links carry their page's filters along, or its whole address.
        added = {choice for choice in theirs.made - own.made if not _SAYS_NOTHING.search(choice)}
        if theirs.family == own.family and (theirs.made & own.made or not added):
            links.update(hash((own.family, choice)) for choice in added)
        else:
            entries.add(hash((theirs.family, frozenset(added))))
    lines = frozenset(filter(None, (" ".join(line.split()) for line in page.document.to_text().splitlines())))
    words = {word for line in lines for word in _WORD.findall(line.lower())}
    paragraphs = (_WORD.findall(each.text) for each in page.document.select("p:not(:has(a))"))
    prose = {" ".join(each) for each in paragraphs if len(each) >= LEAST_WORDS_OF_PROSE}
    rows = {" ".join(row.stripped_strings) for row in page.document.select("tr:not(:has(tr))")}
    return Content(hash(lines), frozenset({*map(hash, words | prose | rows), *links, *entries}), frozenset(entries))


class Novelty:
    """Listings differ in their counts and in which entries they show, so for them only a new part is news."""

    def __init__(self) -> None:
        self._wholes: set[int] = set()
        self._parts: set[int] = set()
        self._are_listings = False

    def learn(self, content: Content) -> None:
        self._wholes.add(content.whole)
        self._parts |= content.parts

    def judge(self, contents: Sequence[Content]) -> list[bool]:
        """For each in turn, whether it is news."""
        if entries := [each.entries for each in contents if each.parts]:
            common, sizes = frozenset.intersection(*entries), set(map(len, entries))
            self._are_listings |= len(sizes) > 1 or max(sizes) - len(common) > MOST_OWN_LINKS
        verdicts = []
        for each in contents:
            counts_whole = not (self._are_listings and each.parts)
            verdicts.append(not each.parts <= self._parts or (counts_whole and each.whole not in self._wholes))
            self.learn(each)
        return verdicts
