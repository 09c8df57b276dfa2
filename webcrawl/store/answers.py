"""What a page's scripts fetched as data. Unlike a URL of the crawl, it may be a POST, and may have any status."""

import time
from collections.abc import Iterable

from webcrawl.items import ScriptAnswer
from webcrawl.store.bodies import digest_of
from webcrawl.store.database import Store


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
