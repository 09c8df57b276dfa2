"""Families of URLs, and the links that may lead only to another view of a page that is already known.

No name tells `?sort=date` from `?chapter=7`. This module only finds such links by their form. web/sampling.py decides
from samples which of them are worth a request.
"""

import re
from collections.abc import Callable
from enum import StrEnum, auto
from typing import NamedTuple
from urllib.parse import parse_qsl, quote, unquote

from webcrawl.web import media, urls
from webcrawl.web.choices import choices_in, grows, has_extension, is_page_number, values_in

# As version control names one. The short form must fill a segment, since slugs and UUIDs end in 12 such digits too.
_REVISION = re.compile(r"(?<![\da-z])(?:[\da-f]{40}|[\da-f]{64})(?![\da-z])|(?<=/)(?=\d*[a-f])[\da-f]{12}(?![^/?])")
_SCRIPT = re.compile(r"\.(?:php|aspx?|jsp|cgi|pl|do|action)$")
_NUMBER = re.compile(r"\d+")
_SEPARATOR = re.compile(r"[\W_]+")

LONGER = "longer"  # the step that doubles the length of a listing


class Kind(StrEnum):
    CHOICES = auto()  # other parameters for a known page, or filters in its path
    VIEW = auto()  # the URL names the page that links to it
    REVISION = auto()  # one more view of a revision that another URL has named
    EXPORT = auto()  # a variant of a page in another format, as /birds.csv?sort=name is
    GROWING = auto()  # the URL is longer than its page's, and says no more


class Variant(NamedTuple):
    """A link that may only show `root` in another way."""

    url: str
    page: str  # which links to it
    root: str
    kind: Kind
    step: str = ""  # what the link changes, with any id masked, such as "sort=date" or "post=#"

    @property
    def choices(self) -> frozenset[str]:
        return choices_in(self.url).made - choices_in(self.root).made

    @property
    def family(self) -> str:
        """Variants of one family share the evidence of their samples."""
        if self.kind is Kind.REVISION:
            return f"{self.kind} {revision_view(self.url)}"
        if self.kind is Kind.VIEW:
            return f"{self.kind} {'/'.join(self.root.split('/')[:4])}"
        if self.kind is Kind.EXPORT:
            return f"{self.kind} {pattern_of(self.root)} {self.step}"
        names = sorted(each.partition("=")[0] for each in choices_in(self.root).made if "=" in each)
        return f"{self.kind} {pattern_of(self.root)} {' '.join(dict.fromkeys(names))}"


def pattern_of(url: str) -> str:
    """The URL without its query, with `#` for each segment that has a digit and `*` for a name at the end."""
    parts = urls.split(url)
    if revision := _REVISION.search(parts.path):
        rest = parts.path[revision.end() :]
        end = "/*" if len(rest) > 1 and rest.startswith("/") else rest
        return numbers_masked(parts.origin + parts.path[: revision.end()]) + end
    folder, _, name = parts.path.rpartition("/")
    is_named = folder and name and not _SCRIPT.search(name)
    return numbers_masked(parts.origin + folder) + "/*" if is_named else numbers_masked(url)


def numbers_masked(url: str) -> str:
    parts = urls.split(url)
    return parts.origin + "/".join("#" if _NUMBER.search(each) else each for each in parts.path.split("/"))


def revision_in(url: str) -> str | None:
    found = _REVISION.search(url)
    return found and found[0]


def revision_view(url: str) -> str:
    """What a URL shows of its revision, whichever that is."""
    parts = urls.split(url)
    # If the query names the revision, the rest of a long path is that of a file.
    place = url if _REVISION.search(parts.path) else parts.origin + "/".join(parts.path.split("/")[:3]) + "/"
    place += "*" if len(url.partition("?")[0]) > len(place) else ""
    return f"{pattern_of(place)} {_step(_parameters(url), '')}"


def variant_of(url: str, text: str, page: str, root: str, is_known: Callable[[str], bool]) -> Variant | None:
    """Judge a link labelled `text`. `root` is the page of which `page` is a variant, or `page` itself."""
    (address, _, query), own = url.partition("?"), page.partition("?")[0]
    if query:
        ours, theirs = choices_in(url).made, choices_in(page).made
        if grows(url, page):
            return Variant(url, page, root, Kind.GROWING)
        if address == own and (not urls.split(page).query or any("=" in each for each in ours & theirs)):
            return Variant(url, page, root, Kind.CHOICES, _step(ours - theirs, text))
        if (extension := _extension_added(address, own)) and is_known(own) and set() < _parameters(page) <= ours:
            return Variant(url, page, own, Kind.EXPORT, _step(ours - theirs | {f"format={extension}"}, text))
        pairs = [f"{name}={'*' if _is_named(page, value) else value}" for name, value in parse_qsl(query, True)]
        if address != own and any(pair.endswith("=*") for pair in pairs):
            return Variant(url, page, page, Kind.VIEW, f"{pattern_of(url)} {_step(frozenset(pairs), text)}")
        if is_known(address):
            return Variant(url, page, address, Kind.CHOICES, _step(ours - choices_in(address).made, text))
    elif view := _view_in_path(url, page):
        return Variant(url, page, page, Kind.VIEW, view)
    if has_extension(urls.split(url).path):
        return None
    if grows(url, page):
        return Variant(url, page, root, Kind.GROWING)
    listing = _listing_above(address, is_known)
    return Variant(url, page, listing, Kind.CHOICES) if listing else None


def _step(changed: frozenset[str], text: str) -> str:
    """A count in the label of a fixed choice, as in "5 closed", tells its links apart."""
    masked = sorted({re.sub(r"=.*\d.*", "=#", each) for each in changed})
    counts = _NUMBER.findall(text) if not any(each.endswith("=#") for each in masked) else []
    return " ".join([*masked, *counts]) if masked else ""


def _parameters(url: str) -> frozenset[str]:
    return frozenset(each for each in choices_in(url).made if "=" in each)


def _extension_added(address: str, own: str) -> str:
    """Return "csv" for /birds.csv on /birds."""
    stem, _, extension = address.rpartition(".")
    return extension if stem == own.rstrip("/") and has_extension(address) else ""


def _is_named(page: str, value: str) -> bool:
    name = _SEPARATOR.sub("", unquote(urls.split(page).path.rstrip("/").rpartition("/")[2]))
    return bool(name) and _SEPARATOR.sub("", value) == name


def _view_in_path(url: str, page: str) -> str:
    """The word that sets /wiki/Backlinks/Otter apart from /wiki/Otter, or /repo/edit/a.py from /repo/src/a.py."""
    name = page.rpartition("/")[2]
    if not name or not url.endswith(f"/{name}") or media.type_by_name(name) in media.HTML:
        return ""
    ours, theirs = (each.split("/") for each in (url, page))
    added = set(ours) - set(theirs)
    return added.pop() if len(added) == 1 and ours[:4] == theirs[:4] and len(ours) > 5 else ""


def _listing_above(address: str, is_known: Callable[[str], bool]) -> str | None:
    """Return /shop/ for /shop/red/large/ or /shop/red+large, if both /shop/red/ and /shop/large/ are known."""
    parts = urls.split(address)
    segments, end = parts.path.strip("/").split("/"), "/" if address.endswith("/") else ""
    for depth in range(1, len(segments)):
        folder = "/".join([parts.origin, *segments[:depth], ""])
        values = [each for segment in segments[depth:] for each in values_in(segment) if not is_page_number(each)]
        if len(values) > 1 and all(is_known(folder + quote(each, safe="=:") + end) for each in reversed(values)):
            return folder if is_known(folder) else folder[:-1]
    return None
