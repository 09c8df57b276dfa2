"""Which recorded answer fits a request. Scripts add times and random numbers, so the two are seldom quite the same."""

import re
from typing import NamedTuple

from webcrawl.store import served
from webcrawl.store.bodies import digest_of
from webcrawl.store.database import Store
from webcrawl.store.served import Recorded
from webcrawl.web import media, urls

_CACHE_BUSTER = re.compile(
    r"(?:_|_t|_rsc|cb|no_?cache|cache_?bust(?:er)?|rand(?:om)?|rnd)=|[^=]*=?(?:1\d{12}|0\.\d{9,})$"
)
_OF_THE_MOMENT = re.compile(rb"\b1\d{12}\b|\b0\.\d{9,}|-+WebKitFormBoundary\w+")
_MADE_ON_REQUEST = re.compile(r"^x-powered-by: (?:php|asp)|^link:.*wp-json|^x-generator: drupal", re.I | re.M)
_SERVER_PROGRAM = re.compile(r"\.(?:php|aspx?|jsp|cgi|cfm)$")


class Asked(NamedTuple):
    method: str
    url: str
    body: bytes = b""
    is_from_script: bool = False  # by fetch or XMLHttpRequest
    is_navigation: bool = False
    referrer: str = ""


def recorded_for(store: Store, asked: Asked, *, since: float = 0) -> Recorded | None:
    """What scripts fetched before `since` is passed over."""
    of_scripts = served.script_answers(store, asked.method, asked.url, page=asked.referrer, since=since)
    of_scripts = [each for each in of_scripts if each.digest and store.bodies.has(each.digest)]
    sent = digest_of(asked.body) if asked.body else ""
    exact = next((each for each in of_scripts if (each.url, each.sent) == (asked.url, sent)), None)
    crawled = served.at_url(store, asked.url) if asked.method == "GET" else None
    # Some sites give a script JSON at the address where a reader gets the page.
    if found := (exact or crawled) if asked.is_from_script else (crawled or exact):
        return found
    bare = asked.url.partition("?")[0]
    others = served.with_any_query(store, bare) if asked.method == "GET" else []
    plain = served.at_url(store, bare) if asked.method == "GET" else None
    wanted = _essence(asked.url, asked.body)
    for each in [*(() if asked.is_navigation else of_scripts), *others, *filter(None, [plain])]:
        if _essence(each.url, store.bodies.read(each.sent) if store.bodies.has(each.sent) else b"") == wanted:
            return each
    return _whatever_the_query(asked, plain, others)


def _essence(url: str, body: bytes) -> tuple[list[str], bytes]:
    parameters = (each for each in urls.split(url).query.split("&") if each and not _CACHE_BUSTER.match(each))
    return sorted(parameters), _OF_THE_MOMENT.sub(b"", body)


def _whatever_the_query(asked: Asked, plain: Recorded | None, others: list[Recorded]) -> Recorded | None:
    """A file ignores its query, and a page's script may read it. With any sign that the server reads it: None."""
    if not plain or any(each.digest != plain.digest for each in others):
        return None
    path = urls.split(asked.url).path
    if _SERVER_PROGRAM.search(path) or _MADE_ON_REQUEST.search(plain.response_head):
        return None
    is_file = bool(media.type_by_name(path)) and not (asked.is_from_script and "page" in urls.split(asked.url).query)
    return plain if is_file or asked.is_navigation else None
