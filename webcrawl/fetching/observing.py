"""What a response says by itself, before any spider has read it."""

from functools import partial

from scrapy import Request
from scrapy.http import Headers, Response

from webcrawl.fetching import meta
from webcrawl.fetching.headers import header
from webcrawl.fetching.pages import bot_check_in
from webcrawl.fetching.redirects import REDIRECTS, location
from webcrawl.items import Download, Job, ScriptAnswer, Visit
from webcrawl.reading.page import MAX_PARSE_SIZE
from webcrawl.store.bodies import digest_of
from webcrawl.web import charsets, media, reasons, urls
from webcrawl.web.links import Follow, Link
from webcrawl.web.reasons import Cause, Outcome, Reason
from webcrawl.web.secrets import is_secret_header

TOO_LARGE_TO_PARSE = f"larger than {MAX_PARSE_SIZE // 2**20} MB, so not read for links or content"


def observe(visit: Visit, request: Request, response: Response) -> None:
    """Give the visit its download, and the outcome that the status implies."""
    job = visit.job
    visit.download = download = _download(job, request, response)
    if not download.unchanged and (check := bot_check_in(response)):
        visit.fail(check)
    elif download.status in REDIRECTS:
        url = urls.canonical(download.location or "")
        if not url or (url.startswith("file:") and not job.url.startswith("file:")):
            visit.fail(Reason(Cause.REDIRECTS, "redirects to something that is not a web address"))
        else:
            visit.outcome = Outcome.REDIRECTED
            # A spider's own request goes on only as Scrapy's redirect middleware or its callback say.
            follow = Follow.NO if job.request else Follow.REDIRECT
            visit.requests = [Link(url, "redirect", "", follow, job.variant if follow else "")]
    elif not download.unchanged and not _is_success(request, response):
        is_file = job.url.startswith("file:")
        visit.fail(Reason(Cause.HTTP_STATUS, "no such file") if is_file else reasons.for_status(download.status))


def _is_success(request: Request, response: Response) -> bool:
    return 200 <= response.status < 300 and (response.status != 206 or "Range" in request.headers)


def _download(job: Job, request: Request, response: Response) -> Download:
    rendered = None
    if meta.SOURCE in request.meta:
        rendered, response = response.body, request.meta[meta.SOURCE]
    status, parts = response.status, urls.split(job.url)
    download = partial(
        Download,
        status,
        *_heads(job.url, request, response),
        unchanged=meta.FROM_STORE in request.meta or (status == 304 and bool(job.etag or job.modified)),
        location=location(response),
    )
    if not _is_success(request, response):
        return download()
    declared, set_aside = header(response.headers, "Content-Type"), request.meta.get(meta.SET_ASIDE)
    media_type = media.media_type(declared, parts.path, response.body[:512])
    is_unread = set_aside and (media_type in media.HTML or (set_aside.file and media_type in media.HOLDS_REFERENCES))
    has_validators = rendered is None  # a rendered page can change while its source does not
    return download(
        content_type=media_type,
        charset=charsets.known_charset(media.declared_charset(declared)),
        size=set_aside.size if set_aside else len(response.body),
        body=set_aside.file if set_aside else response.body,
        digest=set_aside.digest if set_aside else digest_of(response.body),
        rendered=rendered,
        answers=request.meta.get(meta.ANSWERS, ()),
        etag=(has_validators and header(response.headers, "Etag")) or None,
        modified=(has_validators and header(response.headers, "Last-Modified")) or None,
        note=TOO_LARGE_TO_PARSE if is_unread else request.meta.get(meta.NOTE),
    )


def script_answer(url: str, request: Request, response: Response) -> ScriptAnswer:
    return ScriptAnswer(request.method, url, *_heads(url, request, response), request.body, response.body)


def _heads(url: str, request: Request, response: Response) -> tuple[str, str]:
    parts = urls.split(url)
    request_line = f"{request.method} {url.removeprefix(parts.origin)} HTTP/1.1\r\nHost: {parts.host}"
    status_line = f"HTTP/1.1 {response.status} {reasons.PHRASES.get(response.status, '')}"
    return _head(request_line, request.headers), _head(status_line, response.headers)


def _head(first_line: str, headers: Headers) -> str:
    lines = [
        name + b": " + value for name, values in dict.items(headers) if not is_secret_header(name) for value in values
    ]
    return b"\r\n".join([first_line.encode("latin-1", "replace"), *lines]).decode("latin-1")
