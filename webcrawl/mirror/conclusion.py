"""When a mirror's run ends: decide whether the copy takes the update, write it, and say what came of that."""

from webcrawl.errors import Exit
from webcrawl.mirror.vanishing import loss_in
from webcrawl.mirror.writing import CopyResult, Offer, write_mirror
from webcrawl.store import previous
from webcrawl.store.database import Store
from webcrawl.store.locating import SITE
from webcrawl.summary import Summary
from webcrawl.words import counted


def conclude_mirror(store: Store, summary: Summary, offer: Offer, *, prune: bool, force: bool) -> None:
    """`force` applies an update even if most of the site seems to have vanished."""
    if _takes_update(store, summary, force):
        prunes = prune and summary.is_whole
        result = write_mirror(store, offer, prune=prunes)
        if prune and not prunes:
            summary.notes.append("nothing was pruned, as the run did not cover the whole site")
        if result.files:
            pruned = f", {result.deleted:,} deleted" if prunes else ""
            summary.results.append(f"{counted(result.files, 'file')} in {store.folder / SITE}{pruned}")
        _admit_gaps(summary, result)
    if (store.folder / "index.html").exists():
        summary.results.append(f"report in {summary.to_open}")
        summary.to_open = store.folder / "index.html"


def _takes_update(store: Store, summary: Summary, force: bool) -> bool:
    left_alone = f"{store.folder / SITE} is left as it was"
    if summary.is_cut_short:
        # Part of an update cannot be judged, so it may add to the copy and no more.
        if is_waiting := bool(previous.count(store)):
            summary.results.append(f"{left_alone} until the update has finished")
        return not is_waiting
    if summary.status is Exit.FAILED:
        if not previous.count(store) and not loss_in(store):
            return True
    elif not force and (loss := loss_in(store)):
        summary.conclude(Exit.INCOMPLETE, f"incomplete: the update was not applied, as {loss}")
        summary.notes.append("if the site is closed for now, try again later; if it really is so, use prune=force")
    else:
        previous.accept(store)
        return True
    previous.take_back(store)
    summary.changes, summary.is_whole = {}, False
    summary.results.append(left_alone)
    return False


def _admit_gaps(summary: Summary, result: CopyResult) -> None:
    for paths, why in (
        (result.without_body, "the stored body is missing, and the site did not send it again"),
        (result.locked, "permission was denied, or another program has it open"),
    ):
        if paths:
            some = f"{'such as ' * (len(paths) > 1)}{paths[0]}"
            summary.notes.append(f"{counted(len(paths), 'file')} not brought up to date: {why} - {some}")
    if result.locked and summary.status is Exit.COMPLETE:
        summary.conclude(Exit.INCOMPLETE, "incomplete: some files could not be written. The same command tries again.")
