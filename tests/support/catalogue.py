"""A site with a search form, whose parts a test swaps for awkward ones."""

from dataclasses import dataclass, field
from urllib.parse import urlencode

from tests.support.sites import html

FRAME = (
    '<header><a href="/">Home</a> <a href="/about">About us</a></header>'
    "<form method=post action=/login><input name=q><input type=password name=p><button>Sign in</button></form>"
    '<form method=post action=/subscribe><input name=s placeholder="Your e-mail"><button>Subscribe</button></form>{}'
    '<div><h3>Popular</h3><a href="/top/1">Top story</a><br><a href="/top/2">An otter story</a></div>'
)
FORM = "<form action=/find><input name=w><button>Search</button></form>"
HITS = {"otter": range(1, 24), "heron": range(22, 27), "quokka": [40]}
PAGE_SIZE = 10


def framed(body, head=""):
    return html(FRAME.format(body), head)


def cards(numbers, word):
    card = (
        '<div><h3><a href="/doc/{0}">Report {0}</a></h3><p>All about the {1}, part {0}.</p>'
        '<a href="/by/{0}">author</a></div>'
    )
    return "".join(card.format(number, word) for number in numbers)


def next_link(word, page):
    return f'<a href="/find?{urlencode({"w": word, "pg": page + 1})}">Next</a>'


def documents(site, numbers):
    return [f"{site.url}/doc/{number}" for number in numbers]


@dataclass
class Catalogue:
    form: str = FORM
    listing: object = cards
    pager: object = next_link
    head: str = ""
    hits: dict = field(default_factory=lambda: HITS)

    def page(self, word, page=1):
        found = self.hits.get(word, [])
        shown = found[PAGE_SIZE * (page - 1) : PAGE_SIZE * page]
        pager = self.pager(word, page) if PAGE_SIZE * page < len(found) else ""
        return framed(self.form + (self.listing(shown, word) + pager if shown else "<p>Nothing found.</p>"), self.head)

    def find(self, asked):
        return self.page(asked.fields.get("w", ""), int(asked.fields.get("pg", 1)))

    def routes(self):
        def document(asked):
            return html(f"<nav>Menu</nav><main><p>The text of {asked.target}</p></main>")

        return {"/": framed(self.form, self.head), "/find": self.find, "*": document}
