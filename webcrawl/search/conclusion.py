"""At the end of a search: store the results in order, and add the choices and evidence to the summary."""

from collections.abc import Iterator

from webcrawl.crawl.summary import MOST_TABLE_ROWS, ReportTable, Summary
from webcrawl.messages.errors import Exit
from webcrawl.messages.words import counted
from webcrawl.reading.main_content import main_text
from webcrawl.reading.page import MAX_PARSE_SIZE
from webcrawl.search import stored_steps as search_steps
from webcrawl.search.options import SearchOptions
from webcrawl.search.progress import StoredStep, stored_steps
from webcrawl.search.verdicts import QueryVerdict, verdicts_on
from webcrawl.store import listing, pages
from webcrawl.store.database import Store
from webcrawl.web import media, urls
from webcrawl.web.reasons import Cause, Gap

MOST_REMARKS = 5
MOST_QUERIES_SHOWN = 10

_HEADINGS = {
    "Query": "text", "Verdict": "tag", "Results": "number", "The site's total": "text", "Evidence": "text",
    "Last page": "url",
}  # fmt: skip


def conclude(store: Store, summary: Summary, options: SearchOptions) -> None:
    stored = list(stored_steps(store))
    listing.set_results(store, _items(store, stored, with_text=options.fetch))
    # Drop changes and unlinked pages: they describe the search's own requests, which differ from run to run.
    summary.changes, summary.gaps = {}, [gap for gap in summary.gaps if gap.cause is not Cause.UNLINKED]
    facts = [entry.facts for entry in stored if entry.facts]
    obstacles = _distinct([each.obstacle for each in facts])
    verdicts = sorted(verdicts_on(stored), key=lambda verdict: verdict.is_whole)
    count = search_steps.result_count(store)
    summary.tables += [_table(verdicts)]
    summary.notes += [f"searched with {interface}" for interface in _distinct([each.entrance for each in facts])]
    if not count and not any(verdict.is_whole for verdict in verdicts):
        causes = obstacles or [str(verdict) for verdict in verdicts[:MOST_QUERIES_SHOWN]]
        if causes and summary.status is not Exit.FAILED and not summary.verdict.is_cut_short:
            summary.gaps.append(Gap(Cause.NOT_DONE, causes[0]))
            summary.notes += causes[1:]
        return
    pagers = _distinct([pager for each in facts for pager in each.pagers])
    summary.notes += [f"paged by {'; '.join(pagers)}" if pagers else "no pager was followed", *obstacles]
    summary.notes += map(str, verdicts[:MOST_QUERIES_SHOWN])
    if rest := verdicts[MOST_QUERIES_SHOWN:]:
        summary.notes.append(f"and {len(rest):,} more, which the report lists")
    summary.results.append(f"{counted(count, 'result')} for {_queries(len(verdicts))}")
    unsearched = [f"{each.url}: {each.reason}" for each in stored if not each.step and each.has_failed]
    if not summary.verdict.is_cut_short:
        summary.gaps += _gaps_in(verdicts, obstacles + unsearched, retry=any(gap.retry for gap in summary.gaps))
    summary.achievement = "" if count else "nothing was found"


def _gaps_in(verdicts: list[QueryVerdict], obstacles: list[str], *, retry: bool) -> Iterator[Gap]:
    if short := sum(not verdict.is_whole for verdict in verdicts):
        which = "the answer is" if len(verdicts) == 1 else f"{short:,} of {len(verdicts):,} answers are"
        yield Gap(Cause.ANSWER_UNPROVEN, f"nothing shows that {which} whole", short, retry=retry)
    elif obstacles:
        yield Gap(Cause.ANSWER_UNPROVEN, obstacles[0], len(obstacles), retry=retry)
    if limits := [verdict.evidence for verdict in verdicts if verdict.is_limited]:
        yield Gap(Cause.RESULT_LIMIT, limits[0], len(limits))


def _queries(count: int) -> str:
    return f"{count:,} {'query' if count == 1 else 'queries'}"


def _table(verdicts: list[QueryVerdict]) -> ReportTable:
    rows = [
        (each.query, each.word, each.count, "" if each.stated is None else f"{each.stated:,}", each.evidence, each.url)
        for each in verdicts[:MOST_TABLE_ROWS]
    ]
    total = len(verdicts) if len(verdicts) > MOST_TABLE_ROWS else 0
    return ReportTable("queries", "Queries", _HEADINGS, rows, total, "incomplete queries come first")


def _distinct(remarks: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, remarks)))[:MOST_REMARKS]


def _items(store: Store, stored: list[StoredStep], *, with_text: bool) -> Iterator[listing.Item]:
    steps = [(entry.id, entry.step) for entry in stored if entry.step]
    starts = {start: place for place, start in enumerate(dict.fromkeys(step.start for _, step in steps))}
    for url_id, _ in sorted(steps, key=lambda pair: (starts[pair[1].start], pair[1].turn)):
        for item in search_steps.items_of(store, url_id):
            yield item | {"text": _text(store, item.get("url") or "")} if with_text else item


def _text(store: Store, url: str) -> str | None:
    """The main text of the page that a result leads to, if it was fetched and is text."""
    stored = pages.fetched_at(store, urls.address(url) or "")
    if not stored or (stored.size or 0) > MAX_PARSE_SIZE or not media.is_text(stored.content_type):
        return None
    page = pages.read(store, stored)
    return main_text(page) if page else None
