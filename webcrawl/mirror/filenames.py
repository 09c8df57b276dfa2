"""The name under which a mirror keeps each URL: readable, and legal on Linux, macOS and Windows."""

import posixpath
import re
import unicodedata
from urllib.parse import unquote

from webcrawl.files.names import MAX_NAME_BYTES, legal_name, short_hash
from webcrawl.web import media, urls

MAX_FOLDER_LENGTH = 140

_PLAIN_NAME = r"(?!(?i:con|prn|aux|nul|com\d|lpt\d)\b)\w[\w.-]*"
_PLAIN_PAGE = re.compile(rf"https?://({_PLAIN_NAME}(?::\d+)?(?<!\.)(?:/{_PLAIN_NAME}(?<!\.))+(?<=\.html))", re.A)
_SERVER_SIDE = frozenset({".php", ".asp", ".aspx", ".ashx", ".axd", ".jsp", ".cgi", ".cfm", ".do", ".action"})


def file_name(url: str, media_type: str) -> str:
    """The path for `url` below the mirror's root. Rare twins are told apart by `distinguished`."""
    # A name is guessed for every link, and most need no more than this.
    if media_type == "text/html" and len(url) <= MAX_NAME_BYTES and (plain := _PLAIN_PAGE.fullmatch(url)):
        return plain[1].replace(":", "_")
    return _mended_name(url, media_type)


def _mended_name(url: str, media_type: str) -> str:
    parts = urls.split(url)
    *folders, last = (unquote(segment) for segment in parts.path[1:].split("/"))
    stem, extension = _with_fitting_extension(last or "index", media_type)
    if parts.query:
        stem += "@" + unquote(parts.query)
    folder = "/".join(legal_name(name) for name in (parts.host, *folders))
    if len(folder) > MAX_FOLDER_LENGTH:
        folder = f"{folder[:MAX_FOLDER_LENGTH].rpartition('/')[0] or 'deep'}/{short_hash(folder)}"
    return f"{folder}/{legal_name(stem, extension)}"


def distinguished(name: str, url: str) -> str:
    """`name`, changed so that it belongs to `url` alone."""
    stem, extension = posixpath.splitext(name)
    return f"{stem}-{short_hash(url)}{extension}"


def folded(name: str) -> str:
    """What names have in common when some file system takes them for the same."""
    return unicodedata.normalize("NFD", name.upper().casefold())


def is_literal(name: str, url: str) -> bool:
    """Whether `name` is just what the URL spells. Of twins, such a one keeps its name."""
    parts = urls.split(url)
    return not parts.query and name.partition("/")[2] == unquote(parts.path[1:])


def _with_fitting_extension(name: str, media_type: str) -> tuple[str, str]:
    """From disk, the extension is all that tells a browser what a file is."""
    stem, extension = posixpath.splitext(name)
    if not re.fullmatch(r"\.\w{1,12}", extension, re.A):
        stem, extension = name, ""
    named, wanted = media.type_by_name(name), media.extension_for(media_type)
    if media_type in media.VAGUE:
        fits = named not in media.HTML
        wanted = wanted or ".bin"
    elif media_type in media.HOLDS_REFERENCES - {media.MANIFEST} or media_type == "application/pdf":
        fits = media.extension_for(named) == wanted
    else:
        fits = bool(extension) and extension.lower() not in _SERVER_SIDE and named not in media.HTML | {media.SVG}
    return (stem, extension) if fits or not wanted else (name, wanted)
