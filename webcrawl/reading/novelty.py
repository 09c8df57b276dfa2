"""Compare a variant of a page, such as a filtered listing, with the pages that were fetched before it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from turbohtml import Element, Node, Text

from webcrawl.reading.page import Page
from webcrawl.web import media, robots
from webcrawl.web.choices import choices_in, is_page_number
from webcrawl.web.sampling import Sample

LEAST_PROSE = 100  # characters; less may only say "No results"
LEAST_OWN_TEXTS = 3  # a placeholder has a title and a heading of its own
LEAST_FIGURES = 10  # fewer new numbers may be a date and a count of edits

_WORD = re.compile(r"[^\W_]+")
_DIGITS = re.compile(r"\d+")
_IS_A_VALUE = re.compile(r"[\da-f]{7,}|\d+t\d+|\d+[a-z]{0,2}")  # a hash, a time, or a number with its unit
_AGE = re.compile(r"(?:\d+|an?) \w+ ago")
_CLOCK = re.compile(r"\d:\d\d|\d\s*(?:m?s|sec\w*)\b")
_TIME = re.compile(r"\d{4}-\d\d-\d\d|\d+:\d\d(?::\d\d)?(?:\.\d+)?")
_TIMESTAMP = re.compile(r"[\d.]{10,}")
_EMBEDDED = ":is(img, video, audio, source, iframe, embed)[src]"
_HAS_NO_TEXT = ("script", "style", "template", "select")


@dataclass
class Content:
    """A response's text in pieces, as hashes."""

    words: set[int] = field(default_factory=set)  # with the pictures that it shows
    embedded: set[int] = field(default_factory=set)  # its pictures, films and frames, each with its query
    numbers: set[int] = field(default_factory=set)
    facts: set[int] = field(default_factory=set)  # each piece of an entry, paired with the entry's name
    texts: dict[int, int] = field(default_factory=dict)  # each piece, in order, with its length
    in_entries: set[int] = field(default_factory=set)  # the pieces that stand in the entries of a list
    with_digits: set[int] = field(default_factory=set)
    clocks: dict[int, int] = field(default_factory=dict)  # for a piece that tells a time, its hash without the digits
    is_page: bool = False
    is_data: bool = False  # most of its words are numbers
    is_noindex: bool = False


def content_of(page: Page) -> Content:
    content = Content(is_page=page.is_html)
    echoed = {word for choice in choices_in(page.url).made for word in _WORD.findall(choice.lower())}
    pieces = list(_pieces(page)) if page.is_html else [(page.text if media.is_text(page.media_type) else "", "")]
    for text, entry in pieces:
        content.texts[key := hash(text)] = len(text)
        if _DIGITS.search(text):
            content.with_digits.add(key)
        if _CLOCK.search(text):
            content.clocks[key] = hash(_DIGITS.sub("", text))
        if entry:
            content.in_entries.add(key)
        if entry and entry != text:
            content.facts.add(hash((entry, text)))
    words = _WORD.findall(_TIME.sub(" ", " ".join(text for text, _ in pieces)).lower())
    numbers = [word for word in words if _IS_A_VALUE.fullmatch(word)]
    content.words, content.numbers = set(map(hash, set(words) - echoed - set(numbers))), set(map(hash, numbers))
    content.is_data = 2 * len(numbers) > len(words)
    if page.is_html:
        sources = [each.attr("src") or "" for each in page.document.select(_EMBEDDED)]
        content.words.update(hash(each.partition("?")[0]) for each in sources)  # a query may differ on every visit
        content.embedded = {hash(_TIMESTAMP.sub("", each) if "?" in each else each) for each in sources}
        content.is_noindex = robots.forbids_indexing(page.meta("robots"), "")
    return content


def _pieces(page: Page) -> Iterator[tuple[str, str]]:
    """Yield each run of text, and the name of the entry that it stands in. Links to the page's variants are left out.

    An entry is a table's row, or one of several elements of one kind that each have a link.
    """
    own = {element for element, _, written in page.anchors if _is_variation(page.address(written) or "", page.url)}
    linking = {each for element, _, _ in page.anchors if element not in own for each in (element, *element.ancestors)}
    unread: list[tuple[Node | None, str]] = [(page.document.root, "")]
    while unread:
        node, entry = unread.pop()
        if isinstance(node, Text) and _WORD.search(text := _plain(node.text)):
            yield text, entry
        elif isinstance(node, Element) and node.tag not in _HAS_NO_TEXT and node not in own:
            kinds = {each: _kind_of(each) for each in node.children if isinstance(each, Element) and each in linking}
            counts = Counter(kinds.values())
            for each in reversed(list(node.children)):
                is_entry = isinstance(each, Element) and (each.tag == "tr" or counts[kinds.get(each, "")] > 1)
                unread.append((each, (is_entry and isinstance(each, Element) and _name_of(each)) or entry))


def _plain(text: str) -> str:
    return _AGE.sub("", " ".join(text.split()))


def _is_variation(url: str, page: str) -> bool:
    """index.php?topic=9 is no variation of index.php?board=3."""
    if url.partition("?")[0] != page.partition("?")[0]:
        return False
    ours, theirs = ({each for each in choices_in(one).made if "=" in each} for one in (url, page))
    names = [{each.partition("=")[0] for each in made} for made in (ours, theirs)]
    return not theirs or bool(ours & theirs) or names[0] == names[1] or all(map(is_page_number, ours))


def _kind_of(element: Element) -> str:
    """The parts of a page's layout differ in their ids, where the entries of a list differ in a number at most."""
    first_class = (element.attr("class") or "").split()[:1]
    return " ".join([element.tag, *first_class, _DIGITS.sub("", element.attr("id") or "")])


def _name_of(entry: Element) -> str:
    """Empty for a row of headings, and for a paragraph of prose that has a link."""
    link = entry if entry.tag == "a" else entry.select_one("a[href]")
    if entry.tag == "tr" and not entry.find("td"):
        return ""
    if not link:
        return next(iter(entry.stripped_strings), "")
    if entry.tag == "p" and 4 * len(link.text) < len(entry.text):
        return ""
    return _plain(link.text) or (link.attr("href") or "").partition("?")[0]


def _adds_figures(content: Content, page: Content) -> bool:
    """Whether what a view adds to its page is mostly numbers, as a table of readings is."""
    numbers, words = len(content.numbers - page.numbers), len(content.words - page.words)
    return numbers > words and (content.is_data or numbers >= LEAST_FIGURES)


class Novelty:
    """What a site has shown so far."""

    def __init__(self, front: Content | None) -> None:
        self._clocks = set(front.clocks.values()) if front else set()  # such as "Made in 0.03 s"
        self._parts: set[int] = set()
        self._wholes: set[int] = set()

    def learn(self, content: Content) -> None:
        self._parts |= content.words
        self._parts |= content.facts
        self._wholes.add(hash(frozenset(self._texts(content))))

    def judge(
        self, content: Content, root: Content | None, twins: Sequence[Content], other_root: Content | None
    ) -> Sample:
        """`twins` are the pages that it may repeat, its own linking page first. `other_root` is of the same family."""
        texts = self._texts(content)
        sample = Sample(
            is_news=not content.words <= self._parts,
            has_new_facts=not content.facts <= self._parts,
            is_copy=hash(frozenset(texts)) in self._wholes,
        )
        self.learn(content)
        if not content.is_page:
            has_new_numbers = content.is_data and not any(content.numbers <= twin.numbers for twin in twins)
            return sample._replace(is_news=sample.is_news or has_new_numbers, is_aside=True)
        sample = sample._replace(is_listing=self._is_listing(content, root))
        if not twins:
            return sample
        if content.is_noindex and not twins[0].is_noindex:
            return sample._replace(is_aside=not _adds_figures(content, twins[0]))
        twin = min(twins, key=lambda each: len(self._texts(each).keys() ^ texts.keys()))
        difference = frozenset(self._texts(twin).keys() ^ texts.keys())
        differs_in_words = difference.isdisjoint(content.with_digits | twin.with_digits)
        return sample._replace(
            difference=difference if differs_in_words and content.embedded <= twin.embedded else None,
            is_reordered=not difference and list(texts) != list(self._texts(twin)),
            has_own_text=bool(other_root and len(texts.keys() - other_root.texts.keys()) >= LEAST_OWN_TEXTS),
        )

    def _texts(self, content: Content) -> dict[int, int]:
        return {key: size for key, size in content.texts.items() if content.clocks.get(key) not in self._clocks}

    def _is_listing(self, content: Content, root: Content | None) -> bool | None:
        if not root:
            return None
        ours, theirs = self._texts(content), self._texts(root)
        if not (differing := ours.keys() ^ theirs.keys()):
            return True if list(ours) != list(theirs) else None
        sizes, listed = theirs | ours, content.in_entries | root.in_entries
        if 2 * sum(sizes[each] for each in differing & listed) >= sum(sizes[each] for each in differing):
            return True
        return False if sum(ours[each] for each in ours.keys() - theirs.keys()) >= LEAST_PROSE else None
