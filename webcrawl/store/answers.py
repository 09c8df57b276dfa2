"""Store the responses to a page's fetch and XHR requests. Unlike crawled URLs, they may have any method or status."""

import time
from collections.abc import Iterable
from typing import NamedTuple

from webcrawl.store.bodies import digest_of
from webcrawl.store.database import Store


class ScriptAnswer(NamedTuple):
    """A request that a page's script made, and what it got."""

    method: str
    url: str
    request_head: str
    response_head: str
    sent: bytes
    body: bytes


def replace_all(store: Store, page_id: int, answers: Iterable[ScriptAnswer]) -> None:
    store.db.execute("DELETE FROM answers WHERE url_id = ?", (page_id,))
    for answer in answers:
        add(store, page_id, answer)


def add(store: Store, page_id: int, answer: ScriptAnswer) -> None:
    sent = digest_of(answer.sent) if answer.sent else ""
    if sent:
        store.bodies.put(sent, answer.sent)
    store.bodies.put(digest := digest_of(answer.body), answer.body)
    heads = answer.request_head, answer.response_head
    store.db.execute(
        "REPLACE INTO answers VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (page_id, answer.method, answer.url, sent, time.time(), *heads, digest, len(answer.body)),
    )
