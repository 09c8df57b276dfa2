"""What a run came to. The terminal and the report both show this."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from webcrawl.errors import Exit, harmless
from webcrawl.web.reasons import TRAPS, Cause, Outcome
from webcrawl.words import duration, spelled_size

MOST_REASONS_SHOWN = 8
MOST_TABLE_ROWS = 500


class ReasonCount(NamedTuple):
    outcome: str
    reason: str
    urls: int
    example: str
    cause: Cause


@dataclass(frozen=True)
class ReportTable:
    """A table of the report, with at most MOST_TABLE_ROWS rows."""

    name: str
    title: str
    columns: dict[str, str]  # each heading, and how its cells are shown: url, sources, number, tag or text
    rows: Sequence[Sequence[Any]]
    total: int = 0  # 0 for a ranking, which is not meant to be whole
    rest: str = "webcrawl export OUT items lists every URL"


class SideBySide(NamedTuple):
    """A page of a copy that differs from the site. The pictures are data URLs."""

    url: str
    difference: float
    detail: str
    live: str
    copy: str


@dataclass
class Summary:
    """A spider's `finish_crawl` may change the verdict, add notes, and say what to open."""

    spider: str
    status: Exit
    verdict: str
    outcomes: dict[str, int]
    size: int
    reasons: list[ReasonCount]
    changes: dict[str, int]  # empty for a first run
    is_whole: bool  # every URL in scope was reached, so what was not is gone
    is_cut_short: bool = False  # it stopped with URLs pending, and the same command continues it
    failure: str = ""  # why no start page could be had, if none could
    notes: list[str] = field(default_factory=list)
    results: list[str] = field(default_factory=list)  # what was made, and where it is
    to_open: Path | None = None
    tables: list[ReportTable] = field(default_factory=list)  # the spider's own, which the report shows first
    side_by_side: list[SideBySide] = field(default_factory=list)

    @property
    def met_page_limit(self) -> bool:
        return any(each.cause is Cause.PAGE_LIMIT for each in self.reasons)

    @property
    def spelled_changes(self) -> str:
        return ", ".join(f"{count:,} {change}" for change, count in self.changes.items())

    def conclude(self, status: Exit, verdict: str) -> None:
        self.status, self.verdict = status, verdict

    def lines(self, seconds: float) -> list[str]:
        counts = [f"{self.outcomes.get('fetched', 0):,} fetched ({spelled_size(self.size)})"]
        counts += [
            f"{self.outcomes[name]:,} {name}" for name in ("redirected", "skipped", "failed") if name in self.outcomes
        ]
        lines = [f"{self.spider}: {self.verdict}", f"  {', '.join(counts)} in {duration(seconds)}"]
        if self.changes:
            lines.append(f"  since the last run: {self.spelled_changes}")
        rest = [each for each in self.reasons[MOST_REASONS_SHOWN:] if each.cause not in TRAPS]
        for outcome, reason, count, example, _ in (each for each in self.reasons if each not in rest):
            if outcome == Outcome.OUTSIDE:
                lines.append(f"  {count:,} left out: {reason}")
            else:
                lines.append(f"  {count:,} {outcome}: {reason} - {'such as ' * (count > 1)}{example[:200]}")
        if rest:
            lines.append(f"  {sum(each.urls for each in rest):,} for other reasons, which the report lists")
        if any(each.cause in (Cause.TRAP, Cause.COMBINATION) for each in self.reasons):
            lines.append("  traps=follow also fetches what was skipped as a trap")
        lines += [f"  {line}" for line in (*self.notes, *self.results)]
        lines += [f"  open {self.to_open}"] if self.to_open else []
        return [harmless(line) for line in lines]
