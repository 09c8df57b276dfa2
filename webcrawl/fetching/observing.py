"""What a response says about its visit, before any spider has read it."""

from http.client import responses as phrases

from scrapy.http import Headers, Response

from webcrawl.fetching import meta
from webcrawl.fetching.headers import header
from webcrawl.fetching.redirects import REDIRECTS, location
from webcrawl.items import Visit
from webcrawl.reading.page import MAX_PARSE_SIZE
from webcrawl.store.bodies import digest_of
from webcrawl.web import charsets, media, urls
from webcrawl.web.links import Follow, Link
from webcrawl.web.reasons import Cause, Outcome, Reason, for_status
from webcrawl.web.secrets import is_secret_header

TOO_LARGE_TO_PARSE = f"larger than {MAX_PARSE_SIZE // 2**20} MB, so not read for links or content"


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
        visit.fail(Reason(Cause.HTTP_STATUS, "no such file") if missing_file else for_status(status))
    parts = urls.split(visit.job.url)
    target = visit.job.url.removeprefix(parts.origin)
    visit.request_head = _head(f"{request.method} {target} HTTP/1.1\r\nHost: {parts.host}", request.headers)
    visit.response_head = _head(f"HTTP/1.1 {status} {phrases.get(status, '')}", response.headers)


def _redirected(visit: Visit, response: Response) -> None:
    destination = location(response)
    url = urls.canonical(destination) if destination else None
    if not (destination and url) or (url.startswith("file:") and not visit.job.url.startswith("file:")):
        visit.fail(Reason(Cause.REDIRECTS, "redirects to something that is not a web address"))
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
