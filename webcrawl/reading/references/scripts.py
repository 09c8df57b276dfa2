"""Guess the URLs that a script may request. Guesses may be wrong, so nothing is rewritten for them."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from webcrawl.reading.page import Page
from webcrawl.reading.references.chunks import chunk_names
from webcrawl.web import actions, media, urls


class Guess(NamedTuple):
    url: str
    # True if a build tool made the name or a call loads it; False if it only looks like a file name
    is_likely: bool = True


_EXTENSIONS = "m?js|css|json|wasm|png|jpe?g|gif|svg|webp|avif|ico|woff2?|ttf|otf|mp[34]|webm|ogg|glb|gltf|vtt"
_END_OF_FILE_NAME = re.compile(rf"""\.(?:{_EXTENSIONS})(?:\?[\w=&.%-]{{0,100}})?(?=\\?["'`)])""")
_START_OF_STRING = re.compile(r"""(?:["'`}]|url\()((?:https?:)?(?:[\w@~%+./\[\]()-]|\\/|\\u002[fF]|(?<=\w):\d)+)\Z""")
_LONGEST_NAME = 300
_LOADING_CALL = re.compile(r"""(?:fetch|Worker|importScripts|getJSON|import|register|URL)\(\s*.\Z|\.src\s*=\s*.\Z""")
# Matches a hexadecimal hash, an eight-character hash that is not a word, or a search index or worker.
_BUILT_NAME = re.compile(
    r"[.~_/-](?:(?=\d*[a-f])[\da-f]{8,}|(?![A-Z]?[a-z_-]*[\d_-]*\.)[\w-]{8})(?:\.\w+){1,3}$|search|index\.json|worker"
)
# a path in the source project, which the site does not serve
_SOURCE_FILE = re.compile(r"^(?:[@~]|\.\w|(?:\./)?src/)|node_modules/|\]\(")
_FETCHED_PATH = re.compile(r"""fetch(?<!\wfetch)\(\s*(["'`])(/[\w./-]*(?:\?[\w=&.%-]*)?)\1\s*\)""")
_READS_DATA = re.compile(r"/(?:search|index|data|search[-_]?(?:index|data))/?(?:\?|$)|\.json(?:\?|$)")
_IN_ATTRIBUTE = re.compile(
    r"""\s(?:data-[\w-]+|[a-z-]+-url)=["']?([^\s"'<>]+\.(?:json|m?js)(?:\?[^\s"'<>]*)?)["'\s>]"""
)
_BARE_SPECIFIER = re.compile(r"""(?:from|import)\s*\(?\s*["']([@\w][^"'\s]*/[^"'\s]+)["']""")


def guesses(page: Page, *, document: str, prefixes: Mapping[str, str]) -> Iterator[Guess]:
    """Yield guessed URLs.

    `document` is a page that loads this file, or the page itself; `prefixes` its import map's.
    """
    if page.is_html:
        inline = "\n".join(each.text for each in page.scripts if _may_name_files(each.attr("type")))
        # Astro's islands name their scripts in *-url attributes
        if "-url" in inline or (page.scripts and b".json" in page.body):
            named = (page.address(found[1].replace("&amp;", "&")) for found in _IN_ATTRIBUTE.finditer(page.text))
            yield from (Guess(url) for url in named if url)
        yield from _in_code(inline, page.base, page.base, prefixes) if inline.strip() else ()
    elif page.media_type in media.SCRIPTS:
        yield from _in_code(page.text, page.url, document, prefixes)
    elif page.media_type.endswith("json"):
        yield from _named_files(page.text, page.url, document, needs_folder=True)


def import_prefixes(page: Page) -> dict[str, str]:
    """The entries of a page's import map that stand for a whole folder."""
    prefixes = {}
    for script in (each for each in page.scripts if each.attr("type") == "importmap"):
        for prefix, folder in re.findall(r'"([^"]+/)"\s*:\s*("[^"]+/")', script.text.replace("\\/", "/")):
            if "\\" not in folder and (url := page.web_url(json.loads(folder, strict=False))):
                prefixes[prefix] = url
    return prefixes


def _may_name_files(script_type: str | None) -> bool:
    return script_type not in ("application/ld+json", "importmap", "speculationrules")


def _in_code(code: str, own: str, document: str, prefixes: Mapping[str, str]) -> Iterator[Guess]:
    for name in chunk_names(code):
        yield from map(Guess, _places(name, own, document))
    for found in _BARE_SPECIFIER.finditer(code) if prefixes else ():
        if prefix := max(filter(found[1].startswith, prefixes), key=len, default=None):
            yield from map(Guess, _places(prefixes[prefix] + found[1].removeprefix(prefix), own, document))
    # Take only plain GETs of paths that look like data, since any other URL might change something.
    for found in _FETCHED_PATH.finditer(code):
        if _READS_DATA.search(found[2]) and not actions.changes_something(found[2]):
            yield from map(Guess, _places(found[2], own, document))
    yield from _named_files(code, own, document, needs_folder=False)


def _named_files(text: str, own: str, document: str, *, needs_folder: bool) -> Iterator[Guess]:
    """Yield guesses for file names in strings. For speed, find the extension first and then scan backwards."""
    for end in _END_OF_FILE_NAME.finditer(text):
        start = _START_OF_STRING.search(text, max(end.start() - _LONGEST_NAME, 0), end.start())
        if not start or start[1].endswith(("/", ".")):
            continue
        name = re.sub(r"\\/|\\u002[fF]", "/", start[1]) + end[0]
        is_loaded = bool(_LOADING_CALL.search(text, max(start.start(1) - 30, 0), start.start(1)))
        is_likely = is_loaded or bool(_BUILT_NAME.search(name.partition("?")[0]))
        if not _SOURCE_FILE.search(name) and ("/" in name or (is_likely and not needs_folder)):
            places = _places(name, own, document)
            is_from_page = not (is_likely or needs_folder or name.startswith("."))
            yield from (Guess(url, is_likely) for url in (places[-1:] if is_from_page else places))


def _places(name: str, own: str, document: str) -> list[str]:
    """Return the URLs that a name in the file `own` may mean: relative to the file, the page or the build's root."""
    first, slash, _ = name.partition("/")
    root, shared, _ = own.partition("?")[0].rpartition(f"/{first}/")
    if name.startswith(("/", *urls.WEB_SCHEMES)):
        bases = [document]
    elif slash and shared and first not in (".", "..") and "//" in root:
        bases = [f"{root}/"]  # "assets/a.js" in /app/assets/main.js
    else:
        bases = [own, document]
    return list(dict.fromkeys(filter(None, (urls.address(name, base) for base in bases))))
