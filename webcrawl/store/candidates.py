"""Turn a page's stored links into candidates, with the depth and role that each inherits. The frontier judges them."""

import sqlite3
from collections.abc import Iterator
from typing import Any

from webcrawl.store.database import Store
from webcrawl.store.schema import UNASKED
from webcrawl.web.links import FOLLOW_BY_NUMBER, ONLY_COUNTED, Follow
from webcrawl.web.reasons import Cause
from webcrawl.web.rules import Candidate

_RequestContext = tuple[str | None, str | None, str | None]  # destination, policy and initiator

# Only the needed columns: fetching whole rows takes as long as the rest of the work.
_OF_SOURCE = (
    "id, url, run, depth, hops, place, start, asset, referrer, likeness, streak, destination, policy, initiator"
)
_OF_TARGET = "id, url, variant, run, state, depth, start, asset, referrer, request, outcome, cause"

# Selects only links that could change their target's row. Most targets are already queued, or known to be off-site.
_OPEN_LINKS = f"""
    SELECT {_OF_TARGET}, follow, text, links.destination AS loaded_as, links.policy AS link_policy
    FROM links JOIN urls ON urls.id = target
    WHERE source = :id AND target != :id AND follow AND (
        run != :run OR state = {UNASKED}
        OR (follow = {Follow.ASSET:d} OR follow = {Follow.REDIRECT:d} AND :asset) > asset
        OR (:depth + (follow = {Follow.PAGE:d}), :url) < (depth, referrer) OR follow = {Follow.REDIRECT:d} AND :start)
    AND (:scope_has_grown OR NOT (
        cause IS '{Cause.OTHER_SITE}' AND run = :run AND follow = {Follow.PAGE:d} AND request IS NULL))
    ORDER BY position"""


def source_of(store: Store, url_id: int) -> dict[str, Any]:
    row = store.db.execute(f"SELECT {_OF_SOURCE} FROM urls WHERE id = ?", (url_id,)).fetchone()
    return dict(zip(row.keys(), row, strict=True))


def open_candidates(
    store: Store, source: dict[str, Any], look_alikes: int, *, scope_has_grown: bool
) -> Iterator[tuple[sqlite3.Row, Candidate]]:
    """Yield each candidate with its target's row. All rows are read before the first is yielded."""
    for target in store.db.execute(_OPEN_LINKS, source | {"scope_has_grown": int(scope_has_grown)}).fetchall():
        follow, context = FOLLOW_BY_NUMBER[target["follow"]], _request_context(source, target)
        yield target, candidate_of(source, target, follow, target["text"], look_alikes, context)


def _request_context(source: Any, link: sqlite3.Row) -> _RequestContext:
    """Return the link's destination, referrer policy and initiator. A redirect inherits those of its source."""
    if link["follow"] != Follow.REDIRECT:
        return link["loaded_as"], link["link_policy"], None
    initiator = (source["referrer"] or "") if source["initiator"] is None else source["initiator"]
    return source["destination"], source["policy"], initiator


def candidate_of(
    source: Any,
    target: sqlite3.Row,
    follow: Follow,
    text: str,
    look_alikes: int,
    context: _RequestContext = (None, None, None),
) -> Candidate:
    destination, policy, initiator = context
    is_redirect = follow is Follow.REDIRECT
    is_refresh = follow is Follow.NEXT and target["request"] is None
    return Candidate(
        target["url"],
        text,
        follow,
        source["url"],
        depth=source["depth"] + (follow in (Follow.PAGE, Follow.ACTION, *ONLY_COUNTED)),
        hops=source["hops"] + 1 if is_redirect or is_refresh or follow is Follow.ASSET else 0,
        place=source["place"] + (follow is Follow.NEXT) if is_redirect or follow is Follow.NEXT else 0,
        start=is_redirect and source["start"],
        asset=follow is Follow.ASSET or (is_redirect and source["asset"]),
        own_request=target["request"] is not None,
        is_special=bool(target["variant"]),
        streak=source["streak"],
        look_alikes=look_alikes,
        destination=destination,
        policy=policy,
        initiator=initiator,
    )
