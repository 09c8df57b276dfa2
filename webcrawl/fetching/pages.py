"""A response as a Page, parsed once however many components read it."""

from functools import partial
from weakref import WeakKeyDictionary

from scrapy.http import Response

from webcrawl.fetching import meta
from webcrawl.fetching.headers import header
from webcrawl.reading.bot_checks import bot_check
from webcrawl.reading.page import Page
from webcrawl.web import charsets, media, urls
from webcrawl.web.reasons import Reason

_pages: WeakKeyDictionary[Response, Page] = WeakKeyDictionary()


def page_of(response: Response, *, root: str = "", base_url: str | None = None, locations: bool = False) -> Page:
    """`root` is the folder that stands for a local file's site, which will be published at `base_url`."""
    if response not in _pages or _pages[response].root != root or locations > _pages[response].has_locations:
        marks = response.request.meta if response.request else {}
        declared, url = (
            header(response.headers, "Content-Type"),
            marks[meta.JOB].url if meta.JOB in marks else response.url,
        )
        is_rendered = marks.get(meta.SOURCE, response) is not response
        media_type = media.media_type(declared, urls.split(url).path, response.body[:512])
        charset = "utf-8" if is_rendered else charsets.known_charset(media.declared_charset(declared))
        _pages[response] = Page(
            url,
            response.body,
            media_type,
            charset,
            root=root,
            base_url=base_url,
            locations=locations,
            may_be_mended=True,
        )
    return _pages[response]


def bot_check_in(response: Response) -> Reason | None:
    if response.url.startswith("file:"):
        return None
    return bot_check(partial(header, response.headers), response.body, partial(page_of, response))
