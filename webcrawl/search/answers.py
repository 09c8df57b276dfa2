"""Parse a site's result pages ("answers"), using what earlier queries showed about the site."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace

from webcrawl.reading import vocabulary as says
from webcrawl.reading.page import Page
from webcrawl.search.browser.signs import has_scripts, text_shown
from webcrawl.search.evidence.endings import Fit, Stop, is_usual_cap
from webcrawl.search.evidence.statements import Statements, error_in, lines_of, lines_of_baseline, statements_on
from webcrawl.search.queries.query import NONSENSE, Query
from webcrawl.search.results.extraction import extract_results
from webcrawl.search.results.mentions import QueryTerms
from webcrawl.search.results.repeats import ResultSet, SearchResult
from webcrawl.web.reasons import Cause, Reason

FEWEST_SUGGESTIONS = 5  # a search-as-you-type list of this length or more may be capped
FEWEST_IN_A_CAP = 10

_WORD = re.compile(r"\w+")
_LETTERS = "etaoinsrhldcumfpgwyb"  # the commonest first
_MOST_ECHOES = 3  # the most lines that an empty result page may add about the query, such as "did you mean"


@dataclass(frozen=True)
class Answer:
    page: Page
    results: list[SearchResult] = field(default_factory=list)
    repeats: int = 0
    said: Statements = field(default_factory=Statements)
    lines: list[str] = field(default_factory=list)  # its text, apart from the results


@dataclass
class AnswerParser:
    selector: str | None
    start: Page | None = None  # the page with the form
    empty: Page | None = None  # the result page for the nonsense query, as a sample of "no results"
    longest_page: int = 0
    page_size: int = 0  # the number of results on a page that had a next page
    _broad: dict[Query, list[SearchResult]] = field(default_factory=dict)  # the first page for each broad query
    _narrow: dict[Query, list[SearchResult]] = field(default_factory=dict)  # the same, for the last query's probes

    def read(self, page: Page, query: Query, *, redirected: bool = False, is_first: bool = False) -> Answer:
        if not page.is_html:
            return Answer(page)
        listing = extract_results(
            page,
            query.terms,
            start=self.start,
            empty=self.empty,
            redirected=redirected,
            is_first=is_first,
            selector=self.selector,
        )
        count = len(listing.results) + listing.repeats
        self.longest_page = max(self.longest_page, count)
        for asked in (self._broad, self._narrow):
            if query in asked:
                asked[query] = listing.results
        if listing.is_the_hit:
            heading = [listing.results[0].title.lower()]
            return Answer(page, lines=heading) if error_in(heading, [], query.words) else Answer(page, listing.results)
        lines = lines_of(listing.page, listing.elements)
        said = statements_on(lines, lines_of_baseline(self.empty), query.terms, count)
        return Answer(page, listing.results, listing.repeats, said, lines)

    def learn_empty(self, page: Page) -> None:
        """Keep the nonsense query's page as the sample of "no results", and forget any results counted on it."""
        self.empty, self.longest_page = page, 0

    def error_on(self, answer: Answer, query: Query) -> str:
        """Return the error message on a page without results, or ""."""
        return "" if answer.results else error_in(answer.lines, lines_of_baseline(self.start), query.words)

    def why_empty(self, answer: Answer, query: Query) -> Stop:
        """Classify a page that has no results and reports no error."""
        # Text that the form's page already had may be a script's placeholder, so it is ignored.
        waiting = lines_of_baseline(self.start) if has_scripts(answer.page) else []
        says_none = answer.said.total == 0 or any(
            says.NOTHING_FOUND.search(line) for line in answer.lines if line not in waiting
        )
        if not self.empty:
            return Stop.SAYS_NONE if says_none else Stop.UNRECOGNISED
        usual = {_letters(line.replace(NONSENSE, query.words)) for line in lines_of_baseline(self.empty)}
        terms = QueryTerms(query.terms)
        echoes = sum(terms.is_mentioned_in(line) and _letters(line) not in usual for line in answer.lines)
        # with more mentions of the query, "no results" may refer to one section only
        if says_none and echoes <= _MOST_ECHOES:
            return Stop.SAYS_NONE
        is_alike = _letters(text_shown(answer.page)) == _letters(text_shown(self.empty).replace(NONSENSE, query.words))
        return Stop.LIKE_NONSENSE if is_alike else Stop.UNRECOGNISED

    def is_in_doubt(self, count: int, *, is_typed: bool) -> bool:
        """Whether a single page with `count` results could be capped, given the page lengths seen so far."""
        is_likely = count >= (FEWEST_SUGGESTIONS if is_typed else FEWEST_IN_A_CAP)
        return is_likely and count >= self.longest_page and count != self.page_size

    def has_tested(self, count: int) -> bool:
        """Whether the cap test is done: if `count` is not round, one broad query with as many results is enough."""
        return count > 0 and not is_usual_cap(count) and any(len(each) >= count for each in self._broad.values())

    def fit_of(self, results: list[SearchResult], count: int, *, is_typed: bool) -> Fit:
        """Judge whether a single page has all the results. It is capped if a broad query gives the same number."""
        if not self.is_in_doubt(count, is_typed=is_typed):
            return Fit.FITS
        titles = {result.title for result in results}
        others = (each for each in self._broad.values() if {result.title for result in each} != titles)
        if any(len(each) == len(results) for each in others):
            return Fit.CAPPED
        return Fit.UNKNOWN if is_usual_cap(count) else Fit.FITS

    def probes(self, query: Query, results: list[SearchResult]) -> list[Query]:
        """Queries that should find other records than these, among which some may match `query` too."""
        titles = [result.title.lower() for result in results]
        counts = Counter(word for title in titles for word in dict.fromkeys(re.findall(r"[^\W\d_]{3,}", title)))
        rare = [word for word, count in counts.most_common() if 2 * count <= len(titles)]
        of_the_last = [word for word in rare if word in titles[-1]]  # a cap may have cut off its like
        absent = [letter for letter in _LETTERS if not any(letter in title for title in titles)]
        self._narrow = {replace(query, words=words): [] for words in (*of_the_last[:2], *rare[:1], *absent[:1])}
        return list(self._narrow)

    def shows_a_missed_record(self, query: Query, found: ResultSet) -> bool:
        """Whether a probe gave a record that has the query's words in its title, and that the query did not give."""
        wanted, titles = set(_WORD.findall(query.words.lower())), {result.title for result in found.results}
        others = (result for results in self._narrow.values() for result in results if result.title not in titles)
        return bool(wanted) and any(wanted <= set(_WORD.findall(result.title.lower())) for result in others)

    def broad_queries(self, query: Query, results: list[SearchResult]) -> list[Query]:
        """Queries that should find much, to learn whether the site finds anything, and how much it will show."""
        if self._broad:
            return []
        text = " ".join(f"{each.title} {each.snippet}" for each in results) or (
            text_shown(self.start) if self.start else ""
        )
        counts = Counter(word for word in re.findall(r"[^\W\d_]{4,}", text.lower()) if word not in query.words.lower())
        words = [word for word, _ in counts.most_common(2)]
        self._broad = {Query(word): [] for word in (*words[:1], query.words[:1] or "a", *words[1:], "e")}
        return list(self._broad)


def error_page(words: str) -> Reason:
    return Reason(Cause.OTHER, f'the site reports a fault ("{words}"); try again later', retry=True)


def _letters(text: str) -> str:
    """Keep only the letters, since a page may show the time or how long the search took."""
    return "".join(filter(str.isalpha, text.lower()))
