"""Read a fetched variant from the store, with the pages that it is compared with."""

from functools import cached_property, lru_cache

from webcrawl.reading.novelty import Content, Novelty, content_of
from webcrawl.store import pages, redirects
from webcrawl.store.database import Store
from webcrawl.web import media, traps
from webcrawl.web.families import Kind, Variant
from webcrawl.web.sampling import Sample

MOST_LEARNED_AT_FIRST = 10 * 2**20  # bytes of the site's first pages, for its words
MOST_TWINS = 50  # pages at a variant's own path


class Samples:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._content = lru_cache(maxsize=4 * MOST_TWINS)(self._read)
        self._roots: dict[str, list[str]] = {}  # the first two of each family

    def of(self, variant: Variant) -> Sample:
        stored, novelty = pages.fetched_at(self._store, variant.url), self._novelty
        end = redirects.landing_of_url(self._store, variant.url)
        if end and end.url != variant.url and traps.demands_sign_in(variant.url, end.url):
            return Sample(is_aside=variant.kind is Kind.VIEW)
        if not stored or stored.url != variant.url:  # the next redirect of its kind may lead to a page that is new
            return Sample()
        if not (content := self._content(variant.url)):
            return Sample(is_news=not media.is_text(stored.content_type))
        root, twins = self._content(variant.root), list(filter(None, map(self._content, self._twins_of(variant))))
        for known in twins:
            novelty.learn(known)
        sample = novelty.judge(content, root, twins, self._other_root(variant))
        # /get?id=7 is a file of its own, and so is /raw/a.py. Only a fixed parameter asks for another format.
        is_export = "=" in variant.step and "=#" not in variant.step
        return sample if content.is_page or is_export else sample._replace(is_aside=False)

    @cached_property
    def _novelty(self) -> Novelty:
        front = pages.first_fetched(self._store)
        novelty = Novelty(self._content(front.url) if front else None)
        rows = self._store.db.execute(
            """SELECT url FROM (
                   SELECT url, sum(size) OVER (ORDER BY id) AS so_far FROM latest JOIN pages ON url_id = id
                   WHERE outcome = 'fetched' AND NOT asset AND variant = '' AND content_type LIKE 'text/%'
                   AND url NOT IN (SELECT url FROM variants)) WHERE so_far < ?""",
            (MOST_LEARNED_AT_FIRST,),
        )
        for content in filter(None, (self._read(url) for (url,) in rows.fetchall())):
            novelty.learn(content)
        return novelty

    def _twins_of(self, variant: Variant) -> list[str]:
        """Its linking page or its root, and the later pages of that."""
        is_from_elsewhere = variant.kind is Kind.CHOICES and not variant.page.startswith(variant.root.partition("?")[0])
        rows = self._store.db.execute(
            """SELECT url FROM variants WHERE root = :root AND turns_page AND NOT is_waiting
               AND +url > :root AND +url < :root || '@' AND url != :url ORDER BY length(url) LIMIT :most""",
            {"root": variant.root, "url": variant.url, "most": MOST_TWINS},
        )
        return [variant.root if is_from_elsewhere else variant.page, variant.root, *(url for (url,) in rows)]

    def _other_root(self, variant: Variant) -> Content | None:
        roots = self._roots.setdefault(variant.family, [])
        if len(roots) < 2 and variant.root not in roots:
            roots.append(variant.root)
        return next((self._content(root) for root in roots if root != variant.root), None)

    def _read(self, url: str) -> Content | None:
        stored = pages.fetched_at(self._store, url)
        page = pages.read(self._store, stored) if stored and media.is_text(stored.content_type) else None
        return content_of(page) if page else None
