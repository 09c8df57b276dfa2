"""Decide whether pages of one URL family (such as a listing's filters) add any new content."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from webcrawl.reading.page import Page
from webcrawl.web import combinations

LEAST_WORDS_OF_PROSE = 12
MOST_OWN_LINKS = 2  # a page with more links of its own than this is a listing

_WORD = re.compile(r"\b[^\W\d_]+\b")
# a parameter that holds a URL or a cache-busting timestamp
_SAYS_NOTHING = re.compile(r"=.*/|(?:^|=)1\d{9}(?:\d{3})?=?$")


class Content(NamedTuple):
    """Hashes of a page's content."""

    whole: int  # its lines of text, in any order
    parts: frozenset[int] = frozenset()  # its words, paragraphs, table rows and links
    entries: frozenset[int] = frozenset()  # its links, except variations of its own URL


def content_of(page: Page) -> Content:
    own = combinations.choices_in(page.url)
    links: set[int] = set()
    entries: set[int] = set()
    for url in (reference.url for reference in page.references()):
        theirs = combinations.choices_in(url)
        if combinations.grows(url, page.url):
            continue
        # Many links repeat the page's own filters or its whole URL, so only the parameters that they add count.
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
    """Tracks the content seen so far.

    Listings always differ in counts and entries, so they need a new part to count.
    """

    def __init__(self) -> None:
        self._wholes: set[int] = set()
        self._parts: set[int] = set()
        self._are_listings = False

    def learn(self, content: Content) -> None:
        self._wholes.add(content.whole)
        self._parts |= content.parts

    def judge(self, contents: Sequence[Content]) -> list[bool]:
        """Return, for each page in turn, whether it has new content, and remember that content."""
        if entries := [each.entries for each in contents if each.parts]:
            common, sizes = frozenset.intersection(*entries), set(map(len, entries))
            self._are_listings |= len(sizes) > 1 or max(sizes) - len(common) > MOST_OWN_LINKS
        verdicts = []
        for each in contents:
            counts_whole = not (self._are_listings and each.parts)
            verdicts.append(not each.parts <= self._parts or (counts_whole and each.whole not in self._wholes))
            self.learn(each)
        return verdicts
