"""What else it takes to give a stored page to a spider again."""

from webcrawl.store.database import Store


def response_head(store: Store, url_id: int) -> str | None:
    head: str | None = store.value("SELECT response_head FROM pages WHERE url_id = ?", url_id)
    return head


def assets_of(store: Store, url_id: int) -> list[str]:
    query = "SELECT url FROM links JOIN urls ON id = target WHERE source = ? AND kind = 'asset' ORDER BY position"
    return [url for (url,) in store.db.execute(query, (url_id,))]
