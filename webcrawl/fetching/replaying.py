"""A stored page as the response that it once was."""

from scrapy import Request
from scrapy.http import Headers, HtmlResponse, Response

from webcrawl.fetching import meta
from webcrawl.fetching.body import BodyCollector, BodyLimits
from webcrawl.items import Job
from webcrawl.store import pages, replay
from webcrawl.store.database import Store

# Bodies are stored decoded and whole.
_OF_THE_TRANSPORT = ("content-encoding", "transfer-encoding", "content-length")


def stored_response(store: Store, request: Request, job: Job) -> Response | None:
    """None if the store no longer has it. A body that is too large to be read gives "not modified"."""
    page, head = pages.by_id(store, job.id), replay.response_head(store, job.id)
    if not page or not head or not all(map(store.bodies.has, filter(None, (page.digest, page.rendered)))):
        return None
    request.meta[meta.FROM_STORE] = True
    request.meta.pop(meta.SET_ASIDE, None)
    status_line, *lines = head.split("\r\n")
    headers = Headers()
    for name, _, value in (line.partition(": ") for line in lines):
        if name.lower() not in _OF_THE_TRANSPORT:
            headers.appendlist(name, value.encode("latin-1"))
    body = store.bodies.get(page.digest) if page.digest else b""
    if not isinstance(body, bytes):
        return Response(request.url, 304, request=request)
    collector = BodyCollector(request, int(status_line.split()[1]), headers, BodyLimits(store.scratch, 0))
    response = collector.response_with(body, flags=["stored"])
    if not page.rendered:
        return response
    request.meta.update({meta.SOURCE: response, meta.LOADED: replay.assets_of(store, job.id)})
    if clicked := replay.clicked_after(store, job.id):
        request.meta[meta.CLICKED] = clicked
    return response.replace(cls=HtmlResponse, body=store.bodies.read(page.rendered), encoding="utf-8")
