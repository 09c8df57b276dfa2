"""The least that a mirror can take with webcrawl's reading: two processes fetch, read, rewrite and write the pages.

It has no Scrapy, store, rules, links.csv or report, and is given the list of pages.

    python benchmarks/bare_mirror.py URL FOLDER_THAT_IS_SERVED OUT
"""

import gc
import sys
from functools import cache, partial
from http.client import HTTPConnection
from multiprocessing import get_context
from pathlib import Path

from webcrawl.mirror.layout import usual_path
from webcrawl.mirror.rewriting import Saved, rewrite
from webcrawl.reading.page import Page
from webcrawl.reading.references.markup import Role
from webcrawl.reading.result import links_by_role, read_page
from webcrawl.store.bodies import digest_of
from webcrawl.store.compression import compressed
from webcrawl.web import media, urls
from webcrawl.web.links import Follow

SITE, SERVED, OUT = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
_connection = cache(lambda: HTTPConnection(urls.split(SITE).host))


@cache
def _saved(url: str) -> Saved:
    return Saved(usual_path(url, media.type_by_name(url) or "text/html"))


def copy(name: str) -> None:
    _connection().request("GET", f"/{name}")
    page = Page(SITE + name, _connection().getresponse().read(), locations=True, may_be_mended=True)
    links = read_page(page, partial(links_by_role, dict.fromkeys(Role, Follow.PAGE))).links
    saved, path = {link.url: _saved(link.url) for link in links if link.url.startswith(SITE)}, _saved(page.url).path
    (OUT / path).parent.mkdir(parents=True, exist_ok=True)
    (OUT / path).write_bytes(rewrite(page, path, saved))
    (OUT / digest_of(page.body)).write_bytes(compressed(page.body))


if __name__ == "__main__":
    gc.disable()
    with get_context("fork").Pool(2) as pool:
        pool.map(copy, [file.relative_to(SERVED).as_posix() for file in SERVED.rglob("*.html")], chunksize=4)
