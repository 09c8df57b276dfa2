"""Between the store's jobs and links and Scrapy's requests."""

import hashlib
import json
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from scrapy import Request, Spider
from scrapy.utils.request import request_from_dict

from webcrawl.fetching import meta
from webcrawl.fetching.meta import Keep
from webcrawl.items import HELD, SHARED, Job
from webcrawl.web import urls
from webcrawl.web.links import SITEMAP, Follow, Link
from webcrawl.web.secrets import is_secret_header

STORABLE = "webcrawl_storable"
"""Set this in a POST request's meta if its body holds no secret, and the store will keep it for a resumed crawl."""

CONTINUES = "webcrawl_continues"
"""A request with this key in its meta is for the next page of a listing, which is no deeper than the last."""

_UNCHANGING = (str, bytes, int, float, tuple, frozenset, type(None))
_SCRAPYS_LISTS = ("handle_httpstatus_list", "redirect_urls", "redirect_reasons")


@dataclass
class Siblings:
    """What tells apart, and what ties together, the requests that one page makes."""

    repeats: Counter[str] = field(default_factory=Counter)
    # By its id: each object that they carry, and the request that carries it, while only one does.
    carriers: dict[int, tuple[object, Link | None]] = field(default_factory=dict)


def plain_request(job: Job, keep: Keep | None) -> Request:
    """For a link that a spider has found, and has made no request of its own for."""
    marks: dict[str, Any] = {
        "verbatim_url": True,
        "handle_httpstatus_all": True,
        "dont_redirect": True,
        "depth": job.depth,
    }
    marks |= {"allow_offsite": True, meta.KEEP: Keep.WHOLE if job.variant == SITEMAP else keep}
    return Request(job.url, meta=marks)


def stored_request(job: Job, spider: Spider) -> Request | None:
    """None if it was held in a memory that is gone, or its callback is."""
    if job.request is None or job.request in (HELD, SHARED):
        return None
    fields = json.loads(job.request)
    headers = {name: [value.encode("latin-1") for value in values] for name, values in fields["headers"].items()}
    try:
        return request_from_dict(fields | {"headers": headers, "body": fields["body"].encode("latin-1")}, spider=spider)
    except (ValueError, ImportError, NameError):
        return None


def as_stored(request: Request, spider: Spider) -> str:
    """The request as JSON, or HELD if it may hold a secret or JSON would change it."""
    # The jar's own Cookie header comes along with a redirect, and the jar supplies it again.
    own = {k: v for k, v in request.headers.items() if k != b"Cookie" or request.meta.get("dont_merge_cookies")}
    if request.cookies or any(map(is_secret_header, own)) or urls.credentials(request.url):
        return HELD
    if "@" in (request.meta.get("proxy") or "") or "http_pass" in request.meta:
        return HELD
    if request.body and not request.meta.get(STORABLE):
        return HELD
    try:
        fields: dict[str, Any] = request.to_dict(spider=spider)
        fields["body"] = request.body.decode("latin-1")
        fields["headers"] = {k.decode(): [each.decode("latin-1") for each in v] for k, v in own.items()}
        text = json.dumps(fields)
    except (TypeError, ValueError, RecursionError):
        return HELD
    return text if repr(json.loads(text)) == repr(fields) else HELD


def without_marks(request: Request) -> Request:
    """A request that was copied from another brings what components noted about that one."""
    if meta.JOB not in request.meta:
        return request
    return request.replace(meta={k: v for k, v in request.meta.items() if not str(k).startswith(meta.PREFIX)})


def carried_objects(request: Request) -> list[object]:
    """What a callback could change for another request to see."""
    own = (value for key, value in request.meta.items() if key not in _SCRAPYS_LISTS and key != meta.JOB)
    return [value for value in (*request.cb_kwargs.values(), *own) if not isinstance(value, _UNCHANGING)]


def address_of(request: Request) -> str:
    return urls.address(request.url) or urls.without_credentials(request.url)


def variant_of(marks: list[object]) -> str:
    return hashlib.sha1(repr(marks).encode()).hexdigest()[:16] if marks else ""


def unfollowed_link(request: Request, follow: Follow) -> Link:
    return Link(address_of(request), "redirect" if follow is Follow.REDIRECT else "link", follow=Follow.NO)
