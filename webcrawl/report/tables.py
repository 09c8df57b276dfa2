"""The report's tables. The store does the counting and every table is capped, so a large crawl needs no more memory."""

from collections.abc import Iterator
from typing import NamedTuple

from webcrawl.crawl import outcomes
from webcrawl.crawl.outcomes import UrlCount
from webcrawl.crawl.summary import MOST_TABLE_ROWS, ReportTable, Summary
from webcrawl.report.structure import Structure
from webcrawl.store.database import Store
from webcrawl.store.graph import LinkingPages, pages_linking_to
from webcrawl.web.reasons import PHRASES

MOST_RANKED = 15
MOST_SOURCES = 10
MOST_COUNTS = 8


class CountBar(NamedTuple):
    label: str
    urls: int
    outcome: str
    percent: int  # of the longest bar


def counts(store: Store) -> dict[str, list[CountBar]]:
    statuses = [
        count._replace(label=f"{count.label} {PHRASES.get(count.label, '')}" if count.label else "no answer")
        for count in outcomes.by_status(store)
    ]
    return {"By status": _bars(statuses), "By type": _bars(outcomes.by_type(store))}


def _bars(every: list[UrlCount]) -> list[CountBar]:
    others = sum(count.urls for count in every[MOST_COUNTS:])
    shown = every[:MOST_COUNTS] + ([UrlCount("others", others, "")] if others else [])
    largest = max((count.urls for count in shown), default=1)
    return [CountBar(*count, round(100 * count.urls / largest)) for count in shown]


def tables(store: Store, structure: Structure, summary: Summary) -> list[ReportTable]:
    """The tables that have any rows."""
    made = [*summary.tables, _broken_links(store), *_outcomes(store, summary), *_rankings(structure)]
    return [table for table in made if table.rows]


def _broken_links(store: Store) -> ReportTable:
    failed, total = outcomes.failed(store, MOST_TABLE_ROWS)
    sources = pages_linking_to(store, [url_id for url_id, _, _ in failed], MOST_SOURCES) if failed else {}
    rows = [(url, reason, sources.get(url_id, LinkingPages([], 0))) for url_id, url, reason in failed]
    rows.sort(key=lambda row: -row[2].total)
    return ReportTable("broken", "Broken links", {"URL": "url", "Why": "text", "Linked from": "sources"}, rows, total)


def _outcomes(store: Store, summary: Summary) -> Iterator[ReportTable]:
    reasons = [("left out" if outcome == "outside" else outcome, *rest) for outcome, *rest, _ in summary.reasons]
    columns = {"Outcome": "tag", "Why": "text", "URLs": "number", "Such as": "url"}
    total = len(reasons) if len(reasons) > MOST_TABLE_ROWS else 0
    yield ReportTable("reasons", "What was not fetched", columns, reasons[:MOST_TABLE_ROWS], total)
    if summary.families:
        yield summary.families
    if summary.changes:
        columns = {"URL": "url", "Since the last run": "tag"}
        yield ReportTable("changes", "Changes", columns, *outcomes.changed(store, MOST_TABLE_ROWS))
    columns = {"URL": "url", "Why": "text", "Found on": "url"}
    yield ReportTable("skipped", "Skipped", columns, *outcomes.skipped(store, MOST_TABLE_ROWS))
    columns = {"URL": "url", "Same content as": "url"}
    yield ReportTable("duplicates", "Duplicates", columns, *outcomes.duplicated(store, MOST_TABLE_ROWS))


def _rankings(structure: Structure) -> Iterator[ReportTable]:
    page = {"Page": "url", "Title": "text"}
    linked, deepest = structure.highest("links_in", MOST_RANKED), structure.highest("depth", MOST_RANKED)
    yield ReportTable("linked", "Most-linked pages", page | {"Links in": "number"}, linked)
    yield ReportTable("deepest", "Deepest pages", page | {"Clicks from the start": "number"}, deepest)
