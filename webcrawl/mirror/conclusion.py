"""At the end of a mirror's run: decide whether to apply the update, write the copy, and report the result."""

from collections.abc import Iterator

from webcrawl.crawl import outcomes
from webcrawl.crawl.summary import Summary
from webcrawl.messages.errors import Exit
from webcrawl.messages.words import counted
from webcrawl.mirror.outage_guard import loss_in, pages_in_doubt
from webcrawl.mirror.writer import CopyResult, Submit, write_mirror
from webcrawl.store import previous
from webcrawl.store.crawl_folder import SITE
from webcrawl.store.database import Store
from webcrawl.web.reasons import Cause, Gap

_ADVICE = "if the site is closed for now, try again later; if it really is so, use prune=force"


def conclude_mirror(store: Store, summary: Summary, submit: Submit, *, prune: bool, force: bool) -> None:
    """Apply or reject the update, and add the result to `summary`.

    `force` applies it even if most of the site is gone.
    """
    if _takes_update(store, summary, force):
        prunes = prune and summary.verdict.may_remove
        result = write_mirror(store, submit, prune=prunes)
        if prune and not prunes:
            summary.notes.append("nothing was pruned, as the run did not read the whole site")
        if result.files:
            pruned = f", {result.deleted:,} deleted" if prunes else ""
            summary.results.append(f"{counted(result.files, 'file')} in {store.folder / SITE}{pruned}")
        summary.gaps += _gaps_in(result)
    if (store.folder / "index.html").exists():
        summary.results.append(f"report in {summary.to_open}")
        summary.to_open = store.folder / "index.html"


def _takes_update(store: Store, summary: Summary, force: bool) -> bool:
    left_alone = f"{store.folder / SITE} is left as it was"
    if summary.verdict.is_cut_short:
        # A partial update cannot be judged, so it is written only if it replaces no existing page.
        if is_waiting := bool(previous.count(store)):
            summary.results.append(f"{left_alone} until the update has finished")
        return not is_waiting
    if summary.status is Exit.FAILED:
        if not previous.count(store) and not loss_in(store):
            return True
    elif not force and (loss := loss_in(store)):
        summary.gaps.insert(0, Gap(Cause.UPDATE_HELD, f"the update was not applied, as {loss}", retry=True))
        summary.notes.append(_ADVICE)
    else:
        if not force and (doubtful := pages_in_doubt(store)):
            previous.keep_old_versions(store, doubtful.keys())
            summary.changes = outcomes.by_change(store)
            words = "kept as it was, as the site now gives an error page, or one page for several addresses"
            summary.gaps.append(Gap(Cause.UPDATE_HELD, words, len(doubtful), min(doubtful.values()), "", True, "page"))
        if not force and any(gap.cause in (Cause.UPDATE_HELD, Cause.ERROR_PAGE) for gap in summary.gaps):
            summary.notes.append(_ADVICE)
        previous.accept(store)
        return True
    previous.take_back(store)
    summary.changes = {}
    summary.results.append(left_alone)
    return False


def _gaps_in(result: CopyResult) -> Iterator[Gap]:
    for paths, why, retry in (
        (result.without_body, "the stored body is missing, and the site did not send it again", False),
        (result.locked, "permission was denied, or another program has it open", True),
    ):
        if paths:
            yield Gap(
                Cause.NOT_WRITTEN, f"not brought up to date: {why}", len(paths), paths[0], retry=retry, unit="file"
            )
