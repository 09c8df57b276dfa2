"""The places in a page that a URL's fragment can name."""

from collections import defaultdict
from collections.abc import Container
from urllib.parse import unquote

from webcrawl.check.exemptions import Exemptions
from webcrawl.reading.page import Page
from webcrawl.reading.references import syntax
from webcrawl.reading.references.markup import Role


def anchor_names(page: Page) -> set[str]:
    names = {element.attr("id") or "" for element in page.document.select("[id]")}
    return names | {element.attr("name") or "" for element in page.document.select("a[name]")}


def forwards(page: Page) -> bool:
    """Whether the page only sends its reader on to another, where a fragment may well be found."""
    ways = (each for each in page.holders if each.read is syntax.refresh or each.role is Role.REFRESH)
    return any(mention.written for each in ways for mention in each.read(each.value))


def fragment_of(written: str) -> str:
    """The anchor that a URL asks for. It is empty where a browser needs none, and where the fragment is for scripts."""
    fragment = written.strip().partition("#")[2].partition(":~:")[0]
    return "" if fragment.lower() == "top" or fragment.startswith(("/", "!", "?")) else fragment


def is_found(fragment: str, names: Container[str]) -> bool:
    return fragment in names or unquote(fragment) in names


def read_links(page: Page, exemptions: Exemptions) -> tuple[dict[str, set[str]], bool]:
    """The fragments that a page's links ask for, by URL; and whether any link is no valid URL."""
    links = page.anchors
    if exemptions.may_apply_to(page):
        links = [link for link in links if not exemptions.covers(page, link[2], link[0])]
    asked: defaultdict[str, set[str]] = defaultdict(set)
    for written in {written: None for _, _, written in links}:
        asked[written.partition("#")[0]].add(fragment_of(written))
    by_url: defaultdict[str, set[str]] = defaultdict(set)
    has_invalid_link = False
    for written, fragments in asked.items():
        if not (url := page.address(written)):
            has_invalid_link |= not page.resolve(written)
        elif fragments != {""}:
            by_url[url] |= fragments - {""}
    return by_url, has_invalid_link
