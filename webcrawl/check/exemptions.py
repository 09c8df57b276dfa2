"""The links that a check leaves alone: those that the user or the page exempts, and those that only a script mends."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from turbohtml import Element

from webcrawl.reading.page import Page
from webcrawl.reading.references.markup import GUESSED, Role
from webcrawl.reading.references.syntax import is_pattern

_MARKED = "[data-webcrawl-ignore], [data-proofer-ignore]"
# Elsewhere, `{{ url }}` in a link is a mistake of the build.
_FILLED_IN = "template, [ng-app], [data-ng-app], [ng-controller], [ng-repeat], [v-cloak], [v-for], [x-data]"
_PROTECTED_EMAIL = "/cdn-cgi/l/email-protection"  # Cloudflare's script turns it into mailto:
_SIGNS = (b"-ignore", b"<template", b"ng-app", b"ng-controller", b"ng-repeat", b"v-cloak", b"v-for", b"x-data")


class Exemptions:
    def __init__(self, ignore: Sequence[re.Pattern[str]] = ()) -> None:
        self._ignore = ignore

    def ignores(self, url: str) -> bool:
        return _PROTECTED_EMAIL in url or any(pattern.search(url) for pattern in self._ignore)

    def covers(self, page: Page, written: str, element: Element | None = None) -> bool:
        """Whether one mention of a URL is exempt. An element's mark holds for all that is inside it."""
        if element and (element.closest(_MARKED) or (is_pattern(written) and element.closest(_FILLED_IN))):
            return True
        return self.ignores(written) or bool(self._ignore and self.ignores(_on_the_site(page, written)))

    def may_apply_to(self, page: Page) -> bool:
        """Most pages have none, and need no look at each link."""
        return bool(self._ignore) or _has_signs(page.body)

    def urls_in(self, page: Page) -> set[str]:
        """The URLs of which every mention in the page is exempt."""
        exempt: set[str | None] = set()
        checked: set[str | None] = set()
        for written, element in _mentions(page) if self.may_apply_to(page) else ():
            (exempt if self.covers(page, written, element) else checked).add(page.address(written))
        return set(filter(None, exempt - checked))


@lru_cache(maxsize=1)  # it is asked twice for each page
def _has_signs(body: bytes) -> bool:
    return any(sign in body for sign in (*_SIGNS, _PROTECTED_EMAIL.encode()))


def _on_the_site(page: Page, written: str) -> str:
    """A URL as the site's visitors see it. The folders above a build are no part of that."""
    url = page.address(written) or ""
    if page.publication:
        return page.publication.public(url)
    return url.removeprefix(page.root[:-1]) if page.root else url


def _mentions(page: Page) -> Iterator[tuple[str, Element | None]]:
    if page.reader:
        yield from ((mention.written, None) for mention in page.reader(page.text))
    if page.is_markup:
        yield from ((written, element) for element, _, written in page.anchors)
        for holder in page.holders:
            if holder.role is not Role.ADDRESS and holder.role not in GUESSED:
                yield from ((mention.written, holder.element) for mention in holder.read(holder.value))
