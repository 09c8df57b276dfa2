"""Find a record's main link."""

import re
from collections import Counter
from urllib.parse import parse_qsl, urlsplit

from webcrawl.reading.elements import Element, ancestors, leading_text, text_after
from webcrawl.reading.page import Page
from webcrawl.reading.records.continuation_rows import Block
from webcrawl.reading.records.layout import HEADINGS


def main_link(page: Page, block: Block) -> tuple[str, Element] | None:
    """Return a record's main link. Prefer the one in its title, then a repeated URL, then the first link with words."""
    links = [link for element in block for link in element.iter("a")] or list(block[0].iterancestors("a"))
    found = [(url, link) for link in links if (url := target_of(page, link))]
    counts = Counter(url for url, _ in found)
    titles = [node for element in block for node in element.iter() if is_title(node)]
    in_titles = {link for title in titles[:1] for link in (*title.iter("a"), *title.iterancestors("a"))}

    def rank(each: tuple[str, Element]) -> tuple[bool, bool, bool]:
        url, link = each
        return link in in_titles, counts[url] > 1, any(map(str.isalpha, link.node.text))

    return max(found, key=rank, default=None)


def target_of(page: Page, link: Element) -> str | None:
    written = link.get("href", "").strip()
    url = page.resolve(written) if written and not written.startswith("#") else None
    return url if url and url.startswith(("http", "file:")) else None


def is_title(element: Element) -> bool:
    return element.tag in HEADINGS or "title" in element.get("class", "").lower()


def is_in_a_sentence(link: Element) -> bool:
    """Whether a link is part of a sentence, as in "Did you mean <a>…</a>?" and "You can <a>create this page</a>"."""
    for node in (link, *ancestors(link, 2)):
        previous, parent = node.getprevious(), node.getparent()
        before = text_after(previous) if previous is not None else leading_text(parent) if parent is not None else ""
        if len(re.findall(r"[^\W\d]{2,}", before[-80:])) >= 2:
            return True
        if parent is None or parent.tag not in ("b", "strong", "em", "i", "span"):
            break
    return False


def url_kind(url: str) -> str:
    """Return a URL's pattern: its host, folder, extension and parameter names, with numbers masked."""
    parts = urlsplit(url)
    folder, _, name = parts.path.rstrip("/").rpartition("/")
    extension = name.rpartition(".")[2] if "." in name else ""
    parameters = sorted({name for name, _ in parse_qsl(parts.query.replace(";", "&"))})
    return re.sub(r"\d+", "0", f"{parts.netloc}{folder}/.{extension}?{parameters}")
