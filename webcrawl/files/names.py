"""File names and paths that work on Linux, macOS and Windows."""

import hashlib
import ntpath
import os
import re
import unicodedata
from pathlib import Path

MAX_NAME_BYTES = 120
STORE_NAME = "crawl.sqlite"

_ILLEGAL = re.compile(r'[<>:"|?*\\/\x00-\x1f\x7f-\x9f\u200b-\u200f\u202a-\u202e\u206a-\u206f\ufeff\ufffd]|^ |[. ]\Z')
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³])(?= *(\.|\Z))", re.I)


def legal_name(stem: str, extension: str = "") -> str:
    name = _ILLEGAL.sub("_", stem + extension) or "_"
    if device := _DEVICE.match(name):
        name = f"{device[0]}_{name[device.end() :]}"
    if len(name.encode()) > MAX_NAME_BYTES:
        head = name.encode()[: MAX_NAME_BYTES - 30].decode(errors="ignore")
        name = f"{head}-{short_hash(stem)}{extension}"
    return name


def folded(name: str) -> str:
    """Return a key that is equal for names that some file system treats as the same (case, Unicode form)."""
    return unicodedata.normalize("NFD", name.upper().casefold())


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def at_any_length(folder: Path) -> Path:
    """`folder`, spelled so that the paths below it may pass Windows' limit of 260 characters."""
    return Path(extended(ntpath.abspath(folder))) if os.name == "nt" else folder


def extended(absolute: str) -> str:
    """An absolute Windows path in its extended-length form."""
    if absolute.startswith(("\\\\?\\", "\\\\.\\")):
        return absolute
    return "\\\\?\\UNC" + absolute[1:] if absolute.startswith("\\\\") else "\\\\?\\" + absolute
