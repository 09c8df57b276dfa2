"""A generated site whose content is known, and the faults that can be injected into it."""

import gzip
import itertools
import math

from tests.support.catalogue import Catalogue
from tests.support.sites import Answer, html, linking, moved, text

PARSE_LIMIT = 100_000  # stands in for the real one, so that an oversize page is cheap
ERROR_PAGES = [
    html("<h1>Database error</h1>Please try again."),
    html("<p>We will be with you in a moment.", "<title>Down for maintenance | Shop</title>"),
]
UNKNOWN_NOTICE = html("<p>Palvelu on tilapäisesti poissa käytöstä.")  # no word list knows it


class KnownSite:
    """A tree of pages, a few more that only the sitemap lists, a listing of three pages, and a search form."""

    def __init__(self, chance):
        self.url = ""
        self.linked = ["/", *(f"/p{n}" for n in range(1, chance.randint(5, 10)))]
        self.parents = {path: chance.choice(self.linked[:n]) for n, path in enumerate(self.linked) if n}
        self.unlinked = [f"/only{n}" for n in range(chance.randint(1, 3))]
        self.editions = dict.fromkeys([*self.linked, *self.unlinked, "/list1", "/list2", "/list3"], 1)
        self.is_gzipped = chance.random() < 0.3

    def edit(self, chance):
        """Change two pages, and take one away."""
        for path in chance.sample(sorted(self.editions), 2):
            self.editions[path] += 1
        leaf = chance.choice([path for path in self.parents if path not in self.parents.values()])
        self.linked.remove(leaf)
        del self.parents[leaf], self.editions[leaf]

    def mark(self, path):
        return f"content of {path} in edition {self.editions[path]}."

    def rows(self, path):
        return [f"{self.mark(path)} row {n}" for n in range(3)]

    def routes(self):
        routes = {path: self._page(path) for path in (*self.linked, *self.unlinked)}
        for n in (1, 2, 3):
            rows = "".join(f"<li><b>{row}</b></li>" for row in self.rows(f"/list{n}"))
            routes[f"/list{n}"] = html(
                f"<ul>{rows}</ul>" + (f"<a rel=next href=/list{n + 1}>Next</a>" if n < 3 else "")
            )
        entries = "".join(f"<url><loc>{self.url}{path}</loc></url>" for path in self.unlinked)
        sitemap = f"<urlset>{entries}</urlset>".encode()
        routes["/sitemap.xml"] = Answer(gzip.compress(sitemap) if self.is_gzipped else sitemap, "application/xml")
        routes["/form"] = Catalogue().routes()["/"]
        return routes | {"/find": Catalogue().find}

    def _page(self, path):
        children = "".join(f'<a href="{child}">on</a> ' for child, parent in self.parents.items() if parent == path)
        return html(f"<b>{self.mark(path)}</b> {children}", f"<title>{self.mark(path)}</title>")


class Fault:
    """Stands between a crawl and the site's routes. It strikes at the `place`th address that is asked for."""

    def __init__(self, routes, spoil, place, *, times=math.inf, spreads=False, path=None):
        self._routes, self._spoil, self._place, self._times, self._spreads = routes, spoil, place, times, spreads
        self._path, self._seen, self._strikes = path, {}, itertools.count()
        self.has_struck = False

    def routes(self):
        return {"*": self._answer, "/sitemap.xml": self._answer}

    def _answer(self, asked):
        route = self._routes.get(asked.target.partition("?")[0], text("missing", 404))
        sound = route(asked) if callable(route) else route
        sound = Answer(sound) if isinstance(sound, str) else sound
        place = self._seen.setdefault(asked.target, len(self._seen))
        is_aimed_at = place == self._place or (self._spreads and place > self._place)
        if (asked.target == self._path if self._path else is_aimed_at) and next(self._strikes) < self._times:
            self.has_struck = True
            return self._spoil(sound)
        return sound


def _bytes_of(answer):
    return answer.body.encode() if isinstance(answer.body, str) else answer.body


def cut_body(sound):
    body = _bytes_of(sound)
    return Answer(iter([body[: len(body) // 2]]), sound.type, headers={"Content-Length": str(len(body))})


def cut_at(fraction):
    """The server's own generator died, so the transfer looks whole."""
    return lambda sound: Answer(_bytes_of(sound)[: int(len(_bytes_of(sound)) * fraction)], sound.type)


def oversize(sound):
    return Answer(_bytes_of(sound) + b"<!--" + b"x" * 2 * PARSE_LIMIT + b"-->", sound.type)


def always(answer):
    return lambda _: answer


def spoilers(chance, job):
    """By name: how an answer is spoilt, and the options of its Fault."""
    times = {"times": chance.choice([1, 2, math.inf])}
    of_sitemap = {"cut sitemap": (cut_at(chance.random()), {"path": "/sitemap.xml"})}
    return (of_sitemap if job in ("follow", "mirror", "check", "scrape") else {}) | {
        "refusal": (always(text("no", chance.choice([401, 403, 451]))), times),
        "shut out": (always(text("no", 403)), {"spreads": True}),
        "server error": (always(text("oops", chance.choice([500, 501, 502]))), times),
        "error page": (always(Answer(chance.choice(ERROR_PAGES))), times),
        "not ready": (always(Answer(status=202)), times),
        "cut body": (cut_body, times),
        "oversize page": (oversize, {}),
        "outage": (always(Answer(chance.choice(ERROR_PAGES))), {"spreads": True, "times": chance.randint(1, 12)}),
    }


def spoilers_of_updates(chance):
    """These cannot be told from a real page, or from a real removal, without an earlier version and a second look."""
    return {
        "unknown notice": (always(Answer(UNKNOWN_NOTICE)), {"times": 1}),
        "passing 404": (always(text("missing", 404)), {"times": 1}),
        "passing redirect": (always(moved("/")), {"times": 1}),
        "emptied": (always(Answer(status=chance.choice([200, 204]))), {"times": chance.choice([1, math.inf])}),
        "cut page": (cut_at(chance.uniform(0.1, 0.7)), {"times": 1}),
        "links lost": (always(Answer(linking())), {"times": 1}),
    }
