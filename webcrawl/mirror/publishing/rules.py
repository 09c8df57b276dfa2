"""Redirect rules for the addresses that a static host cannot answer by itself."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from urllib.parse import quote, unquote_to_bytes

from webcrawl.mirror.publishing.places import Place
from webcrawl.web import urls

LONGEST_IN_NGINX = 4000  # characters of one word of its configuration

Hide = Callable[[str], str]


def nginx_rules(places: Iterable[Place], base_path: str, hide: Hide) -> Iterator[str]:
    """An exact location for each path. Unlike a `map`, it tells upper from lower case and needs no tuning."""
    yield "# Include this file in the server block whose root is this folder."
    yield f'error_page 404 "{base_path}404.html";'
    by_path = sorted((unquote_to_bytes(_path_of(hide(each.url), base_path)), hide(each.url), each) for each in places)
    for path, group in groupby(by_path, key=lambda each: each[0]):
        lines = []
        for _, url, place in group:
            target = quote(place.url_below(base_path), safe="%/:?#@=&+,;~!")
            lines.append(f'    if ($args ~ "^{_literally(urls.split(url).query)}$") {{ return 301 "{target}"; }}')
        if len(location := _location(path)) < LONGEST_IN_NGINX:
            yield f"location {location} {{"
            yield from (line for line in lines if len(line) < LONGEST_IN_NGINX)
            yield "}"


def host_rules(places: Iterable[Place], base_path: str, hide: Hide) -> Iterator[str]:
    """As Netlify reads them: the first rule holds whose parameters a request has, so the longest come first."""
    for place in sorted(places, key=lambda each: (-len(urls.split(each.url).query.split("&")), "?" not in each.url)):
        url = hide(place.url)
        path = _path_of(url, base_path).replace(":", "%3A").replace("*", "%2A")
        pairs = [each if "=" in each else f"{each}=" for each in urls.split(url).query.split("&") if each]
        yield " ".join([path, *(each.replace("=:", "=%3A") for each in pairs), place.url_below(base_path), "301!"])


def _path_of(url: str, base_path: str) -> str:
    return re.sub("//+", "/", base_path + urls.split(url).path)  # as a host reads it


def _location(path: bytes) -> str:
    """Some versions of nginx never match an exact location of more than 255 bytes."""
    text = path.decode(errors="surrogateescape")  # bytes that are not UTF-8 become unprintable
    if len(path) < 256 and text.isprintable() and '"' not in text and "\\" not in text:
        return f'= "{text}"'
    return f'~ "^{_literally(path.decode("latin-1"))}$"'


def _literally(text: str) -> str:
    return re.sub(r"[^\w=&%/-]", lambda found: f"\\x{ord(found[0]):02x}", text, flags=re.A)
