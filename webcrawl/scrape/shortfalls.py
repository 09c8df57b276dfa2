"""What a page did not give as it was asked to. Each page's count is stored with it, and the summary adds them up."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import Any

from webcrawl.errors import Exit
from webcrawl.summary import Summary
from webcrawl.words import counted

_MOST_EXAMPLES = 3


class Shortfall(StrEnum):
    """Each is the sentence that the summary has for it."""

    MISSING = "{subject} is required, and is missing {times}"
    NO_RECORD = "no record was found {times}, though {subject} is required"
    NOT_A_NUMBER = "{subject} is left empty {times}, as no number could be read"
    NOT_A_DATE = "{subject} is left empty {times}, as no date could be read"
    ORDER_GUESSED = '{subject} was read with the month first {times}; if the day is first, give it locale = "en-GB"'
    NO_DETAIL = "a row lacks its detail page {times}: {subject}"
    UNFOLLOWED = "a listing may go on {times}: {subject}"
    DOUBTFUL = "something that may be a record is left out {times}; records=CSS takes what you name"
    OTHER_LIST = "another list is left out {times}; records='{subject}' takes it"
    NO_FIELD = "each selected something in which no field matched {times}, so it is left out"


class Shortfalls:
    def __init__(self) -> None:
        self._found: dict[tuple[Shortfall, str], tuple[int, list[str], str]] = {}

    def add(self, kind: Shortfall, subject: str, url: str, examples: Iterable[str] = (), count: int = 1) -> None:
        if kind is Shortfall.OTHER_LIST:  # each page may have a selector of its own, and the first is example enough
            subject = next((first for known, first in self._found if known is kind), subject)
        before, shown, first_url = self._found.get((kind, subject), (0, [], url))
        shown = list(dict.fromkeys([*shown, *(example[:60] for example in examples)]))[:_MOST_EXAMPLES]
        self._found[kind, subject] = before + count, shown, first_url

    def as_json(self) -> list[list[Any]]:
        return [[kind.name, subject, url, shown, n] for (kind, subject), (n, shown, url) in self._found.items()]

    def add_stored(self, stored: Iterable[list[Any]]) -> None:
        for kind, *rest in stored:
            self.add(Shortfall[kind], *rest)

    def sentences(self) -> Iterator[str]:
        for (kind, subject), (count, shown, url) in self._found.items():
            sentence = kind.format(subject=subject, times="once" if count == 1 else counted(count, "time"))
            yield f"{sentence} - {'such as ' * (count > 1)}{''.join(f'{s!r} ' for s in shown)}on {url}"

    def report(self, summary: Summary) -> None:
        summary.notes += self.sentences()
        if summary.status is not Exit.COMPLETE:
            return
        if lacking := [subject for kind, subject in self._found if kind in (Shortfall.MISSING, Shortfall.NO_RECORD)]:
            summary.conclude(Exit.PROBLEMS, f"a required field is missing: {', '.join(dict.fromkeys(lacking))}")
        elif any(kind is Shortfall.UNFOLLOWED for kind, _ in self._found):
            summary.conclude(Exit.INCOMPLETE, "incomplete: a listing was not followed to its end")
