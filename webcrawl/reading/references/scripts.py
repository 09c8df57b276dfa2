"""What a script may ask for while it runs. These are guesses: nothing is rewritten for them, and one may be wrong."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from webcrawl.reading.page import Page
from webcrawl.reading.references.chunks import chunk_names
from webcrawl.web import media, urls


class Guess(NamedTuple):
    url: str
    is_likely: bool = True  # a build tool made the name, or a call loads it; otherwise it only looks like a file's


_EXTENSIONS = "m?js|css|json|wasm|png|jpe?g|gif|svg|webp|avif|ico|woff2?|ttf|otf|mp[34]|webm|ogg|glb|gltf|vtt"
_END_OF_FILE_NAME = re.compile(rf"""\.(?:{_EXTENSIONS})(?:\?[\w=&.%-]{{0,100}})?(?=\\?["'`)])""")
_START_OF_STRING = re.compile(r"""(?:["'`}]|url\()((?:https?:)?(?:[\w@~%+./\[\]()-]|\\/|\\u002[fF]|(?<=\w):\d)+)\Z""")
_LONGEST_NAME = 300
_LOADING_CALL = re.compile(r"""(?:fetch|Worker|importScripts|getJSON|import|register|URL)\(\s*.\Z|\.src\s*=\s*.\Z""")
# A hash in hexadecimal, or in eight letters that spell no word; or a part of a search.
_BUILT_NAME = re.compile(
    r"[.~_/-](?:(?=\d*[a-f])[\da-f]{8,}|(?![A-Z]?[a-z_-]*[\d_-]*\.)[\w-]{8})(?:\.\w+){1,2}$|search|index\.json|worker"
)
_SOURCE_FILE = re.compile(r"^(?:[@~]|\.\w|(?:\./)?src/)|node_modules/|\]\(")  # of the project, and not of the site
_FETCHED_PATH = re.compile(r"""fetch(?<!\wfetch)\(\s*(["'`])(/[\w./-]*(?:\?[\w=&.%-]*)?)\1\s*\)""")
_READS_DATA = re.compile(r"search|index|\.json|/data\b")
_IN_ATTRIBUTE = re.compile(
    r"""\s(?:data-[\w-]+|[a-z-]+-url)=["']?([^\s"'<>]+\.(?:json|m?js)(?:\?[^\s"'<>]*)?)["'\s>]"""
)
_BARE_SPECIFIER = re.compile(r"""(?:from|import)\s*\(?\s*["']([@\w][^"'\s]*/[^"'\s]+)["']""")


def guesses(page: Page, *, document: str, prefixes: Mapping[str, str]) -> Iterator[Guess]:
    """`document` is a page that loads this one, or the page itself. `prefixes` are those of its import map."""
    if page.is_html:
        inline = "\n".join(each.text for each in page.scripts if _may_name_files(each.attr("type")))
        if "-url" in inline or (page.scripts and b".json" in page.body):  # Astro's islands name their code so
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
    # Only a plain GET of what sounds like data: any other address might do something.
    for found in _FETCHED_PATH.finditer(code):
        if _READS_DATA.search(found[2]):
            yield from map(Guess, _places(found[2], own, document))
    yield from _named_files(code, own, document, needs_folder=False)


def _named_files(text: str, own: str, document: str, *, needs_folder: bool) -> Iterator[Guess]:
    """The search is for a name's end, which is rare, and goes back from there."""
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
    """Where a name in the file at `own` may lead: a script's paths count from the page, or from a build's root."""
    first, slash, _ = name.partition("/")
    root, shared, _ = own.partition("?")[0].rpartition(f"/{first}/")
    if name.startswith(("/", *urls.WEB_SCHEMES)):
        bases = [document]
    elif slash and shared and first not in (".", "..") and "//" in root:
        bases = [f"{root}/"]  # "assets/a.js" in /app/assets/main.js
    else:
        bases = [own, document]
    return list(dict.fromkeys(filter(None, (urls.address(name, base) for base in bases))))
