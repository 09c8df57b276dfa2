"""Take the known secrets out of a visit before it is stored. The spider has by then read the page as it was sent."""

from dataclasses import replace

from webcrawl.crawl.visit import Download, Visit
from webcrawl.fetching.stored_heads import is_text, response_head_without_secrets
from webcrawl.store.bodies import digest_of
from webcrawl.web import urls
from webcrawl.web.known_secrets import KnownSecrets, Secrecy


def redact(visit: Visit, secrets: KnownSecrets) -> None:
    """Addresses stay as they are, since the crawl must be able to ask for them again."""
    if visit.reason and (words := secrets.shown(visit.reason.words)) != visit.reason.words:
        visit.reason = replace(visit.reason, words=words)
    if not (download := visit.download) or download.unchanged:
        return
    if (head := response_head_without_secrets(download.response_head, secrets)) != download.response_head:
        visit.download = download = replace(download, response_head=head)
    if not isinstance(download.body, bytes) or not is_text(download.content_type or ""):
        return
    body = secrets.hide_outside_urls(download.body, Secrecy.CREDENTIAL, urls.split(visit.job.url).site)
    if body != download.body:
        visit.download, visit.is_masked = _with_body(download, body), True
        _redact_reading(visit, secrets)


def _with_body(download: Download, body: bytes) -> Download:
    """Without validators the next run fetches the page again, so a spider is not given the masked text."""
    return replace(download, body=body, size=len(body), digest=digest_of(body), etag=None, modified=None)


def _redact_reading(visit: Visit, secrets: KnownSecrets) -> None:
    def hidden(text: str) -> str:
        return secrets.hide(text.encode(errors="replace"), Secrecy.CREDENTIAL).decode(errors="replace")

    if reading := visit.reading:
        links = [link._replace(text=hidden(link.text)) for link in reading.links]
        visit.reading = replace(reading, title=reading.title and hidden(reading.title), links=links)
