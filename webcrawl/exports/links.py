"""The link graph as a table of edges, and the hosts that it names."""

from collections.abc import Iterator
from pathlib import Path

from webcrawl.files.spreadsheet import cell, write_csv
from webcrawl.store.database import Store
from webcrawl.web import urls
from webcrawl.web.addresses import is_private

# Sources come in order from their index, so that no sort has to hold the whole graph.
_EDGES = """SELECT page.url, other.url, kind, text
            FROM urls AS page CROSS JOIN edges ON source = page.id CROSS JOIN urls AS other ON other.id = target
            ORDER BY page.url, page.variant, position"""


def write_links(store: Store, path: Path) -> None:
    rows = ((source, target, kind, cell(text)) for source, target, kind, text in store.db.execute(_EDGES))
    write_csv(path, ("source", "target", "kind", "text"), rows)


def hosts(store: Store) -> Iterator[str]:
    """The front page of each distinct host that the crawl saw, over https where it was seen so.

    A start URL may be private, so a public site must not get a private address onto the list.
    """
    starts = store.db.execute("SELECT url FROM urls WHERE start")
    is_private_crawl = all(is_private(urls.split(url).hostname) for (url,) in starts)
    schemes: dict[str, str] = {}
    for (url,) in store.db.execute("SELECT url FROM urls WHERE url LIKE 'http%'"):
        parts = urls.split(url)
        if is_private_crawl or not is_private(parts.hostname):
            schemes[parts.host] = max(parts.scheme, schemes.get(parts.host, ""))
    return (f"{scheme}://{host}/" for host, scheme in sorted(schemes.items()))
