"""What a response says about its visit, before any spider has read it."""

import string
from http.client import responses as phrases
from urllib.parse import quote

from scrapy.http import Headers, Response

from webcrawl.core import charsets, media, urls
from webcrawl.core.page import MAX_PARSE_SIZE
from webcrawl.core.secrets import is_secret_header
from webcrawl.fetching import meta
from webcrawl.fetching.spool import header
from webcrawl.items import Follow, Link, Outcome, Visit
from webcrawl.store.bodies import digest_of

REDIRECTS = (301, 302, 303, 307, 308)
TOO_LARGE_TO_PARSE = f"larger than {MAX_PARSE_SIZE // 2**20} MB, so not read for links or content"

_PASSING_TROUBLE = (408, 425, 429, *(status for status in range(500, 600) if status not in (501, 505)))


def observe(visit: Visit, response: Response) -> None:
    request = response.request
    assert request
    if meta.SOURCE in request.meta:
        visit.rendered, response = response.body, request.meta[meta.SOURCE]
    status = visit.status = response.status
    if status == 304 and (visit.job.etag or visit.job.modified):
        visit.unchanged = True
    elif status in REDIRECTS:
        _redirected(visit, response)
    elif 200 <= status < 300 and (status != 206 or "Range" in request.headers):
        _fetched(visit, response, request.meta.get(meta.SET_ASIDE))
    else:
        missing_file = visit.job.url.startswith("file:")
        visit.fail("no such file" if missing_file else status_reason(status), retry=status in _PASSING_TROUBLE)
    parts = urls.split(visit.job.url)
    target = visit.job.url.removeprefix(parts.origin)
    visit.request_head = _head(f"{request.method} {target} HTTP/1.1\r\nHost: {parts.host}", request.headers)
    visit.response_head = _head(f"HTTP/1.1 {status} {phrases.get(status, '')}", response.headers)


def status_reason(status: int) -> str:
    return f"HTTP {status} {phrases.get(status, '')}".strip()


def location(response: Response) -> str | None:
    """Where a redirect leads, with any fragment."""
    written = response.headers.get("Location") if response.status in REDIRECTS else None
    return urls.resolve(quote(written.strip(), safe=string.punctuation), response.url) if written else None


def _redirected(visit: Visit, response: Response) -> None:
    destination = location(response)
    url = urls.canonical(destination) if destination else None
    if not (destination and url) or (url.startswith("file:") and not visit.job.url.startswith("file:")):
        visit.fail("redirects to something that is not a web address")
        return
    visit.outcome, visit.fragment = Outcome.REDIRECTED, destination.partition("#")[2]
    visit.links = visit.links or [Link(url, "redirect", "", Follow.REDIRECT, visit.job.variant)]


def _fetched(visit: Visit, response: Response, set_aside: meta.SetAside | None) -> None:
    content_type = header(response.headers, "Content-Type")
    visit.content_type = media.media_type(content_type, urls.split(visit.job.url).path, response.body[:512])
    visit.charset = charsets.known_charset(media.declared_charset(content_type))
    if visit.rendered is None:  # a rendered page can change while its source does not
        visit.etag = header(response.headers, "Etag") or None
        visit.modified = header(response.headers, "Last-Modified") or None
    if set_aside:
        visit.size, visit.body, visit.digest = set_aside.size, set_aside.file, set_aside.digest
        if visit.content_type in media.HTML or (set_aside.file and visit.content_type in media.HOLDS_REFERENCES):
            visit.note = TOO_LARGE_TO_PARSE
    else:
        visit.size, visit.body, visit.digest = len(response.body), response.body, digest_of(response.body)


def _head(first_line: str, headers: Headers) -> str:
    lines = [
        name + b": " + value for name, values in dict.items(headers) if not is_secret_header(name) for value in values
    ]
    return b"\r\n".join([first_line.encode("latin-1", "replace"), *lines]).decode("latin-1")
