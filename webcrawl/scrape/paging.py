"""The request for the page that continues a listing."""

import re
from typing import Any

from scrapy import Request
from scrapy.http import Response

from webcrawl.reading.paging.link_header import next_in_header
from webcrawl.scrape.extractors import Json
from webcrawl.scrape.fragments import Fragment
from webcrawl.scrape.shortfalls import Shortfall, Shortfalls

NEEDS_CLICK = "only a script leads to its next page; paginate clicks with render=auto"

_LIKE_A_URL = re.compile(r"[/?]|\.(?:json|php|html?|aspx?)$")


def next_by_path(whole: Fragment, path: str, marks: dict[str, Any], shortfalls: Shortfalls) -> Request | None:
    """`path` is a JMESPath."""
    if not (written := next(Json(json=path).matches(whole), None)):
        return None
    if isinstance(written, str) and _LIKE_A_URL.search(written) and (url := whole.page.address(written)):
        return Request(url, meta=marks)
    advice = f"next selects no URL; make one, as in next={path} && join('', ['?page=', to_string({path})])"
    shortfalls.add(Shortfall.UNFOLLOWED, advice, whole.page.url, [str(written)])
    return None


def next_by_markup(whole: Fragment, response: Response, marks: dict[str, Any]) -> Request | str | None:
    """Text is a note on why there is no request."""
    from webcrawl.reading.paging.next_step import next_step

    if named := next_in_header(response.headers.getlist("Link"), whole.page.url):
        return Request(named, meta=marks)
    if not (step := next_step(whole.page) if whole.page.is_html else None):
        return None
    if step.url:
        return Request(step.url.partition("#")[0], meta=marks)
    if sent := step.submission:
        return Request(sent.url, method=sent.method, headers=dict(sent.headers), body=sent.body, meta=marks)
    return NEEDS_CLICK
