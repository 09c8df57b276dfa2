"""The name under which a mirror keeps each URL: readable, and legal on Linux, macOS and Windows."""

import hashlib
import posixpath
import re
import unicodedata
from urllib.parse import unquote

from webcrawl.web import media, urls

MAX_NAME_BYTES = 120
MAX_FOLDER_LENGTH = 140

_ILLEGAL = re.compile(r'[<>:"|?*\\/\x00-\x1f\x7f-\x9f\u200b-\u200f\u202a-\u202e\u206a-\u206f\ufeff\ufffd]|^ |[. ]\Z')
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³])(?= *(\.|\Z))", re.I)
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
    folder = "/".join(_legal(name) for name in (parts.host, *folders))
    if len(folder) > MAX_FOLDER_LENGTH:
        folder = f"{folder[:MAX_FOLDER_LENGTH].rpartition('/')[0] or 'deep'}/{_mark(folder)}"
    return f"{folder}/{_legal(stem, extension)}"


def host_folder(host: str) -> str:
    return _legal(host)


def distinguished(name: str, url: str) -> str:
    """`name`, changed so that it belongs to `url` alone."""
    stem, extension = posixpath.splitext(name)
    return f"{stem}-{_mark(url)}{extension}"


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


def _legal(stem: str, extension: str = "") -> str:
    name = _ILLEGAL.sub("_", stem + extension) or "_"
    if device := _DEVICE.match(name):
        name = f"{device[0]}_{name[device.end() :]}"
    if len(name.encode()) > MAX_NAME_BYTES:
        head = name.encode()[: MAX_NAME_BYTES - 30].decode(errors="ignore")
        name = f"{head}-{_mark(stem)}{extension}"
    return name


def _mark(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
