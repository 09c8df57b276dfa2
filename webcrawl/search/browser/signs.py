"""Signs that a search needs its page's scripts to be run."""

import re

from webcrawl.reading import vocabulary as says
from webcrawl.reading.elements import Page, names_of, text_of
from webcrawl.reading.needs_browser import needs_browser
from webcrawl.search.results.extraction import says_nothing_was_found
from webcrawl.web import charsets

_SCRIPT = re.compile(r"<script\b(?![^>]*json)|\son(?:submit|click|key\w+|input|scroll)\s*=|javascript:", re.I)
_ON_SCROLL = re.compile(
    r"""IntersectionObserver|onscroll|["']scroll["']|\.scroll\(|(?:infinite|endless)[-_ ]?scroll|sentinel""", re.I
)
_NOWHERE = "http://page.invalid/"
_WHOLE_PAGE = 100_000


def has_scripts(html: str) -> bool:
    return bool(_SCRIPT.search(html))


def loads_on_scroll(html: str) -> bool:
    return bool(_ON_SCROLL.search(html))


def text_shown(html: str) -> str:
    return text_of(Page(html, _NOWHERE).root, _WHOLE_PAGE)


def awaits_scripts(answer: str, form_page: str) -> bool:
    """Whether an answer with no results is only the shell that scripts would put them in."""
    if not has_scripts(answer) or says_nothing_was_found(answer, _NOWHERE):
        return False
    page = Page(answer, _NOWHERE)
    is_unchanged = text_shown(answer) == text_shown(form_page)
    holders = (node for node in page.root.iter("div", "ul", "ol", "section", "tbody") if not text_of(node, 20))
    has_vacancy = any(says.RESULT.search(names_of(node)) and node not in page.hidden for node in holders)
    return is_unchanged or has_vacancy or needs_browser(charsets.parse_html(answer.encode(errors="replace"), "utf-8"))
