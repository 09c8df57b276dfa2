"""Between the store's jobs and links and Scrapy's requests."""

import hashlib
import json
from collections import Counter
from typing import Any

from scrapy import Request, Spider
from scrapy.utils.request import request_from_dict

from webcrawl.fetching import meta
from webcrawl.fetching.crawl import Crawl
from webcrawl.items import HELD, Job, Visit
from webcrawl.web import urls
from webcrawl.web.links import SITEMAP, Follow, Link
from webcrawl.web.secrets import is_secret_header

STORABLE = "webcrawl_storable"
"""Set this in a POST request's meta if its body holds no secret, and the store will keep it for a resumed crawl."""

CONTINUES = "webcrawl_continues"
"""A request with this key in its meta is for the next page of a listing, which is no deeper than the last."""


def request_for(job: Job, spider: Spider, crawl: Crawl) -> Request | None:
    """None if the job's request was held in a memory that is gone."""
    if job.request == HELD:
        request = crawl.held_requests.pop((job.url, job.variant), None)
    elif job.request:
        fields = json.loads(job.request)
        headers = {name: [value.encode("latin-1") for value in values] for name, values in fields["headers"].items()}
        request = request_from_dict(
            fields | {"headers": headers, "body": fields["body"].encode("latin-1")}, spider=spider
        )
    else:
        request = _plain_request(job, crawl)
    if request:
        request.meta[meta.VISIT] = Visit(job)
        if CONTINUES in request.meta:
            request.meta[meta.KEEP] = crawl.plan.keep
    return request


def _plain_request(job: Job, crawl: Crawl) -> Request:
    keep = None if job.variant == SITEMAP else crawl.plan.keep
    request = Request(job.url, meta={"verbatim_url": True, "handle_httpstatus_all": True, meta.KEEP: keep})
    if referer := job.referrer and _referer(job.referrer, job.url):
        request.headers["Referer"] = referer
    return request


def _referer(referrer: str, url: str) -> str | None:
    """As browsers send it: another site learns the origin alone."""
    source, target = urls.split(referrer), urls.split(url)
    if source.scheme not in ("http", target.scheme) or source.scheme == "file":
        return None
    return referrer if source.origin == target.origin else f"{source.origin}/"


class Linker:
    """Makes links of the requests that one page, or `start()`, gives. The same requests get the same links again."""

    def __init__(self, spider: Spider, crawl: Crawl, source: Job | None = None) -> None:
        self._spider, self._crawl = spider, crawl
        self._source = f"{source.url} {source.variant}" if source else ""
        self._repeats: Counter[str] = Counter()

    def link(self, request: Request, follow: Follow = Follow.PAGE) -> Link | None:
        """None for a request that is not for the web."""
        url = urls.address(request.url)
        if not url or not url.startswith(urls.WEB_SCHEMES):
            return None
        request = request.replace(meta={k: v for k, v in request.meta.items() if not str(k).startswith(meta.PREFIX)})
        follow = Follow.NEXT if follow is Follow.PAGE and CONTINUES in request.meta else follow
        variant = self._variant(url, request)
        frozen = self._frozen(request)
        if frozen is None:
            self._crawl.held_requests.setdefault((url, variant), request)
        return Link(url, "redirect" if follow is Follow.REDIRECT else "link", "", follow, variant, frozen or HELD)

    def _variant(self, url: str, request: Request) -> str:
        marks: list[object] = [] if request.method == "GET" and not request.body else [request.method, request.body]
        if request.dont_filter:
            self._repeats[key := repr([url, marks])] += 1
            marks += [self._source, self._repeats[key]]
        return hashlib.sha1(repr(marks).encode()).hexdigest()[:16] if marks else ""

    def _frozen(self, request: Request) -> str | None:
        """The request as JSON, unless it may hold a secret or JSON would change it."""
        has_secret = request.cookies or any(map(is_secret_header, request.headers))
        if has_secret or urls.credentials(request.url) or "@" in (request.meta.get("proxy") or ""):
            return None
        if request.body and not request.meta.get(STORABLE):
            return None
        try:
            fields: dict[str, Any] = request.to_dict(spider=self._spider)
            fields["body"] = request.body.decode("latin-1")
            fields["headers"] = {k.decode(): [each.decode("latin-1") for each in v] for k, v in request.headers.items()}
            frozen = json.dumps(fields)
        except (TypeError, ValueError):
            return None
        return frozen if repr(json.loads(frozen)) == repr(fields) else None
