"""Extract a page's metadata from JSON-LD, microdata, Open Graph and plain markup."""

import html
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from webcrawl.reading.elements import squeeze
from webcrawl.reading.page import Page

COLUMNS = ("title", "author", "published", "language", "image", "structured")

_ABOUT_OTHER_THINGS = frozenset(
    ["WebSite", "Organization", "NewsMediaOrganization", "Person", "BreadcrumbList", "ImageObject", "ListItem"]
)
_JSON = json.JSONDecoder(strict=False, parse_constant=lambda name: None)
_WRAPPING = re.compile(r"(?:\s|//|/\*|\*/|<!--|-->|<!\[CDATA\[|\]\]>|[<>!])*+")


def metadata_of(page: Page) -> dict[str, Any]:
    """Return a value for each of `COLUMNS`. The date in `published` is not normalised."""
    if not page.is_html:
        return {**dict.fromkeys(COLUMNS), "structured": []}
    structured = _structured(page)
    things = list(_things(structured))
    by_id = {thing["@id"]: thing for thing in things if isinstance(thing.get("@id"), str)}
    subjects = [thing for thing in things if _ABOUT_OTHER_THINGS.isdisjoint(_types(thing))]
    subjects.sort(key=lambda thing: ("headline" not in thing, "WebPage" in _types(thing)))

    def stated(*properties: str, inner: str = "name") -> list[str]:
        found = (_texts(thing.get(name), inner, by_id) for thing in subjects for name in properties)
        return next(filter(None, found), [])

    plain, graph = page.document.article(), page.document.opengraph()
    image = next(iter(stated("image", inner="url")), None) or plain.image
    published = page.document.select_one("meta[property='article:published_time']")
    return {
        "title": _first(*stated("headline", "name"), graph.get("title"), plain.title, page.title),
        "author": _first(", ".join(stated("author", "creator")), plain.byline),
        "published": _first(
            *stated("datePublished", "uploadDate"), published and published.attr("content"), plain.date
        ),
        "language": _first(plain.lang, *stated("inLanguage")),
        "image": page.resolve(image) if image else None,
        "structured": structured,
    }


def _first(*texts: object) -> str | None:
    return next((squeeze(text) for text in texts if isinstance(text, str) and text.strip()), None)


def _structured(page: Page) -> list[Any]:
    found: list[Any] = [each for block in _json_ld(page) for each in _listed(block)]
    with suppress(RecursionError):  # items that refer to each other in a circle
        found += map(_as_json_ld, page.document.microdata(page.base))
    return found


def _json_ld(page: Page) -> Iterator[Any]:
    """Yield the value of each JSON-LD script, also inside the comment and CDATA marks that XHTML templates add."""
    for script in page.document.select("script[type*='application/ld+json' i]"):
        text = script.text
        wrapping = _WRAPPING.match(text)
        with suppress(ValueError, RecursionError):
            yield _JSON.raw_decode(text, wrapping.end() if wrapping else 0)[0]


def _as_json_ld(item: Any) -> Any:
    """Microdata in the shape of JSON-LD, so that one path reads both."""
    if isinstance(item, str):
        return squeeze(item)
    context, _, kind = (item.type or "").rpartition("/")
    marks = {"@context": context, "@type": kind, "@id": item.id}
    values = {name: list(map(_as_json_ld, each)) for name, each in item.properties.items()}
    return {k: v for k, v in marks.items() if v} | {k: v[0] if len(v) == 1 else v for k, v in values.items()}


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _things(structured: list[Any]) -> Iterator[dict[str, Any]]:
    for thing in structured:
        if isinstance(thing, dict):
            yield thing
            yield from _things([*_listed(thing.get("@graph")), *_listed(thing.get("mainEntity"))])


def _types(thing: dict[str, Any]) -> list[str]:
    return list(map(str, _listed(thing.get("@type"))))


def _texts(value: Any, inner: str, by_id: dict[str, dict[str, Any]]) -> list[str]:
    """Return a property's texts. Its value may be text, an object, an `@id` reference, or a list of those."""
    texts = []
    for each in _listed(value):
        if isinstance(each, dict):
            each = each.get(inner) or each.get("@value") or by_id.get(str(each.get("@id")), {}).get(inner)
        if isinstance(each, str) and each.strip():
            texts.append(each if inner == "url" else html.unescape(each))
    return texts
