"""Work out what a check found, and put it in the summary."""

import os
from urllib.parse import unquote

from webcrawl.check.destinations import Destinations
from webcrawl.check.exemptions import Exemptions
from webcrawl.check.findings import LACKS_BASE_PATH, SiteCheck
from webcrawl.check.problems import UNFINISHED, report_tables, shown, write_problems
from webcrawl.check.wholeness import MirrorState, mirrors_among
from webcrawl.errors import Exit
from webcrawl.starts import Starts, local_path
from webcrawl.store import outcomes, problems
from webcrawl.store.database import Store
from webcrawl.summary import Summary
from webcrawl.web import urls
from webcrawl.web.reasons import Outcome
from webcrawl.web.scope import Scope
from webcrawl.words import counted

MOST_NAMED = 5


def conclude_check(
    store: Store, summary: Summary, scope: Scope, starts: Starts, exemptions: Exemptions, *, strict: bool
) -> None:
    mirrors = list(mirrors_among(starts.folders))
    destinations, beside = Destinations(store, scope, exemptions), _beside_base_path(store, starts)
    gaps = {url: why for each in mirrors for url, why in each.gaps.items()}
    gaps |= {url: LACKS_BASE_PATH for url in beside if _is_in_folder(url, starts)}
    check = SiteCheck(store, destinations, starts, gaps)
    check.record(strict=strict)
    write_problems(store, store.folder / "problems.csv")

    is_cut_short = bool(outcomes.count_pending(store))
    unlinked = [] if is_cut_short else _unlinked(check, starts, mirrors)
    store.set_meta("unlinked", unlinked)
    summary.tables += report_tables(store, unlinked)
    doubts = [each for each in destinations.outcomes.values() if destinations.is_in_doubt(each)]
    if unlinked:
        summary.notes.append(f"{counted(len(unlinked), 'page')} that nothing links to: {_some(unlinked)}")
    if doubts:
        some = _some([each.url for each in doubts])
        summary.notes.append(f"{counted(len(doubts), 'URL')} could not be tested, and may not be broken: {some}")
    if untested := [url for url in beside if url not in gaps]:
        summary.notes.append(
            f"{counted(len(untested), 'URL')} on base_url's host but outside its path, "
            f"which external=yes would test: {_some(untested)}"
        )
    summary.notes += map(_wholeness, mirrors)

    is_owed = any(each.retry and scope.has_host(each.url) for each in doubts) or _has_postponed(store, scope)
    if summary.status is not Exit.FAILED and not is_cut_short and not is_owed:
        _conclude(store, summary, all(mirror.is_whole for mirror in mirrors))
    store.set_meta(UNFINISHED, summary.verdict if summary.status in (Exit.FAILED, Exit.INCOMPLETE) else None)
    if kinds := problems.by_kind(store):
        counts = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items())
        summary.results.append(f"{counts} in {store.folder / 'problems.csv'}")


def _conclude(store: Store, summary: Summary, mirrors_are_whole: bool) -> None:
    pages = counted(problems.count_pages(store), "page")
    limited = ", as far as max_pages" * (summary.status is Exit.COMPLETE and summary.met_page_limit)
    if found := sum(problems.by_kind(store).values()):
        summary.conclude(Exit.PROBLEMS, f"{counted(found, 'problem')} found in {pages} checked{limited}")
    elif not mirrors_are_whole:
        summary.conclude(Exit.PROBLEMS, "the mirror is not whole")
    elif summary.status is Exit.COMPLETE:
        summary.conclude(Exit.COMPLETE, f"complete: no problems in {pages}{limited}")


def _beside_base_path(store: Store, starts: Starts) -> list[str]:
    if not starts.base_url:
        return []
    base = urls.split(starts.base_url)
    return [url for url in problems.left_out_on(store, base.hostname) if urls.split(url).site == base.site]


def _is_in_folder(url: str, starts: Starts) -> bool:
    """Whether the URL would be right if the folder were published at its host's root. The root itself always is."""
    path = unquote(urls.split(url).path).strip("/")
    return bool(path) and any(os.path.lexists(f"{min(starts.roots)}/{path}{end}") for end in ("", ".html"))


def _has_postponed(store: Store, scope: Scope) -> bool:
    """Whether the site's own robots.txt was out of order, and kept some of its URLs from being tested."""
    return any(each.outcome == Outcome.SKIPPED and scope.has_host(each.url) for each in outcomes.to_retry(store))


def _unlinked(check: SiteCheck, starts: Starts, mirrors: list[MirrorState]) -> list[str]:
    """Only a folder shows what else there is. Its front page needs no link."""
    fronts = {folder / name for folder in starts.folders for name in ("index.html", "index.htm")}
    fronts.update(entry for mirror in mirrors for entry in mirror.entries)
    files = ((url, local_path(url)) for url in check.unlinked() if url.startswith("file:"))
    return [url for url, file in files if file not in fronts and any(map(file.is_relative_to, starts.folders))]


def _wholeness(mirror: MirrorState) -> str:
    name = f"the mirror in {shown(mirror.folder.as_uri())}"
    if mirror.is_whole:
        limited = f"; depth or max_pages left out {counted(mirror.beyond_limits, 'page')}" * bool(mirror.beyond_limits)
        return f"{name} is whole: {counted(mirror.files, 'file')} in place{limited}"
    lacks = [f"{counted(len(mirror.damaged), 'file')} missing or altered ({_some(mirror.damaged)})"] * bool(
        mirror.damaged
    )
    lacks += [f"its last run is unfinished, with {counted(len(mirror.gaps), 'URL')} to go"] * (not mirror.is_finished)
    return f"{name} is not whole: {'; '.join(lacks)}. Running the mirror again mends it."


def _some(names: list[str]) -> str:
    rest = len(names) - MOST_NAMED
    return ", ".join(map(shown, names[:MOST_NAMED])) + f" and {rest:,} more" * (rest > 0)
