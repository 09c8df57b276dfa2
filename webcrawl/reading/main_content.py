"""Extract a page's main content, without "furniture": menus, sidebars, footers and the like.

Articles are extracted by trafilatura. It looks for one run of prose, so it would drop a forum's posts and much of a
manual's code and tables. Such pages keep their own markup, with the furniture removed.
"""

import re
import warnings
from collections import defaultdict
from copy import deepcopy
from typing import NamedTuple

from turbohtml import Element, parse

from webcrawl.reading.elements import words
from webcrawl.reading.page import Page

_NEVER_CONTENT = (
    "script, style, template, noscript, nav, button, select, dialog, body > header, a.headerlink, a.hash-link, "
    "[role=navigation], [role=banner], [role=contentinfo], [role=search], [role=dialog], [role=complementary]"
)
_NAMED_FURNITURE = re.compile(
    r"\b(?:cookies?|consent|share|sharing|social|newsletter|advert\w*|ads?|sidebar|sphinxsidebar|breadcrumbs?|related|"
    r"menu|mainmenu|nav|navbar|navigation|navheader|navfooter|footer|pagination|pager|toc|quickview|skip)\b"
)
_NAMED_COMMENTS = re.compile(r"\b(?:comments?|comtr|disqus|responses)\b")
_NAMED_POST = re.compile(r"\b(?:post|message|entry|answer|reply|comment|comtr|hentry)\b")
_SIGNS_OF_ARTICLE = "meta[property^='og:'], script[type='application/ld+json'], time"
_CALLED_ARTICLE = "meta[property='og:type'][content=article i]"
_NEWS_OR_POST = re.compile(r"NewsArticle|BlogPosting")
_SHORTEST_ARTICLE = 400  # characters of prose
_MOST_STRAYS = 0.6


class _Own(NamedTuple):
    """The main content as found from the page's own markup, without trafilatura."""

    content: Element  # with the furniture removed
    is_article: bool
    whole_text: str  # the text before the furniture was removed


def main_element(page: Page) -> Element | None:
    """Return the main content as a copy, which the caller may change."""
    if not (own := _own_content(page)):
        return None
    return (_article_markup(page, own) if own.is_article else None) or own.content


def main_text(page: Page) -> str:
    """Return the text of the main content, or the whole text if the page is not HTML."""
    if not page.is_html:
        return page.text
    if not (own := _own_content(page)):
        return ""
    if own.is_article and (text := _extracted(page)):
        strays = _strays(lines := text.split("\n"), own)
        return "\n".join(line for line in lines if line not in strays)
    return re.sub(r"\n\s*\n", "\n\n", own.content.to_text()).strip()


def _strays(pieces: list[str], own: _Own) -> set[str]:
    """Return the pieces of an extracted article that occur only in comments or other furniture.

    If that is most of the article, the class names are misleading, and nothing is returned.
    """
    whole, kept = _letters(own.whole_text), _letters(own.content.text)
    strays = {piece for piece in pieces if (letters := _letters(piece)) not in kept and letters in whole}
    return strays if sum(map(len, strays)) < _MOST_STRAYS * sum(map(len, pieces)) else set()


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text)


def _extracted(page: Page, *, as_markup: bool = False) -> str | None:
    # it warns about a SOCKS library for its downloader, which is not used
    with warnings.catch_warnings(action="ignore"):
        import trafilatura

    return trafilatura.extract(
        page.parsed_text,
        include_comments=False,
        output_format="html" if as_markup else "txt",
        include_formatting=as_markup,
        include_links=as_markup,
        include_images=as_markup,
    )


def _article_markup(page: Page, own: _Own) -> Element | None:
    article = parse(markup).find("body") if (markup := _extracted(page, as_markup=True)) else None
    if article:
        article.tag = "article"
        blocks = article.select("p, li, h2, h3, h4")
        strays = _strays([block.text for block in blocks], own)
        for block in blocks:
            if block.text in strays:
                block.extract()
        if (title := own.content.find("h1")) and not article.find("h1"):
            article.insert(0, deepcopy(title))
    return article


def _own_content(page: Page) -> _Own | None:
    body = deepcopy(page.document).find("body")
    if not body:
        return None
    marked = body.select("main, [role=main]")
    content = marked[0] if len(marked) == 1 and marked[0].text.strip() else body
    whole_text = content.text
    _remove_furniture(content)
    if _posts(content):
        return _Own(content, False, whole_text)
    _remove_comments(content)
    return _Own(content, _is_article(content, page), whole_text)


def _is_article(content: Element, page: Page) -> bool:
    is_long = _prose(content) >= _SHORTEST_ARTICLE or _size(content) > 5 * _SHORTEST_ARTICLE
    if _is_news_or_post(page) and not content.find("pre") and not _is_mostly_tables(content):
        return True
    return (is_long or bool(page.document.select_one(_CALLED_ARTICLE))) and not _is_manual(content, page)


def _is_news_or_post(page: Page) -> bool:
    """Whether schema.org data marks it as news or a blog post. Plain `Article` is not enough: manuals use it too."""
    in_json = (script.text for script in page.document.select("script[type='application/ld+json']"))
    in_markup = (element.attr("itemtype") or "" for element in page.document.select("[itemtype]"))
    return any(map(_NEWS_OR_POST.search, (*in_json, *in_markup)))


def _names(element: Element) -> str:
    """Return the id and classes as words.

    A section's id is left out, as it comes from its heading (`sharing-state`).
    """
    is_section = element.tag == "section" or element.has_class("section") or element.has_class("sect1")
    return words(None if is_section else element.attr("id"), element.attr("class"))


def _size(element: Element) -> int:
    """Count the characters of the element's text outside links."""
    return len("".join(element.text.split())) - sum(
        len("".join(link.text.split())) for link in element.select("a[href]")
    )


def _prose(element: Element) -> int:
    return sum(size for paragraph in element.select("p") if (size := _size(paragraph)) > 60)


def _remove_furniture(content: Element) -> None:
    content.remove(_NEVER_CONTENT)
    whole = _size(content)
    for element in content.select("aside, footer, form, div, ul, section, table, header, p"):
        if element.tag in ("aside", "footer"):
            is_furniture = not element.closest("article, blockquote") and "note" not in _names(element)
        else:
            is_furniture = bool(_NAMED_FURNITURE.search(_names(element))) or element.tag == "form"
        if is_furniture and not element.find("pre") and not element.closest("pre") and 2 * _size(element) < whole:
            element.extract()


def _remove_comments(content: Element) -> None:
    whole = _size(content)
    for element in content.select("div, section, ol, ul"):
        is_named = _NAMED_COMMENTS.search(_names(element)) and not element.closest("pre") and not element.find("h1")
        if is_named and whole - _size(element) >= _SHORTEST_ARTICLE:
            element.extract()


def _posts(content: Element) -> list[Element]:
    """Return a forum's posts: similar blocks with most of the text, unless they only accompany an article."""
    kinds: defaultdict[tuple[str, str], list[Element]] = defaultdict(list)
    for element in content.select("article, div[class], li[class], section[class], table[class], tr[class]"):
        names = (name for name in (element.attr("class") or "").split() if _NAMED_POST.search(words(name)))
        if kind := "article" if element.tag == "article" else next(names, ""):
            kinds[element.tag, re.sub(r"\d+", "", kind)].append(element)
    sized = [(sum(map(_size, posts)), posts) for each in kinds.values() if len(posts := _outermost(each)) > 1]
    size, posts = max(sized, key=lambda each: each[0], default=(0, []))
    if not posts or 2 * size < _size(content):
        return []
    is_beside_article = _prose(content) - sum(map(_prose, posts)) >= _SHORTEST_ARTICLE
    is_discussion = any(re.match("(?!.*comment).*(?:answer|reply|message)", _names(post)) for post in posts)
    has_one_body = max(map(_size, posts)) > 0.7 * size and any(post.find("h1") for post in posts)
    return posts if is_discussion or not (is_beside_article or has_one_body) else []


def _outermost(elements: list[Element]) -> list[Element]:
    members = set(elements)
    return [element for element in elements if members.isdisjoint(element.ancestors)]


def _is_manual(content: Element, page: Page) -> bool:
    if content.find("pre") or len(content.select("code, tt, kbd")) > 2:
        return True
    has_sections = len(content.select("h1[id], h2[id], h3[id], section[id]")) > 1
    if has_sections and not page.document.select_one(_SIGNS_OF_ARTICLE):
        return True
    return _is_mostly_tables(content)


def _is_mostly_tables(content: Element) -> bool:
    return 4 * sum(map(_size, _outermost(content.select("table:has(> * > tr > th), dl")))) > _size(content)
