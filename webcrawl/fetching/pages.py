"""A response as a Page, parsed once however many components read it."""

from functools import partial
from weakref import WeakKeyDictionary

from scrapy.http import Response

from webcrawl.fetching.headers import header
from webcrawl.fetching.state import fetch_of
from webcrawl.reading.bot_checks import bot_check
from webcrawl.reading.page import Page
from webcrawl.web import charsets, media, urls
from webcrawl.web.reasons import Reason

_pages: WeakKeyDictionary[Response, Page] = WeakKeyDictionary()


def page_of(response: Response, *, root: str = "", base_url: str | None = None, locations: bool = False) -> Page:
    """The response as a Page. For a local file, `root` is its site's folder, to be published at `base_url`."""
    if response not in _pages or _pages[response].root != root or locations > _pages[response].has_locations:
        fetch = fetch_of(response.request)
        declared, url = header(response.headers, "Content-Type"), fetch.job.url if fetch.job else response.url
        is_rendered = fetch.rendering is not None and fetch.rendering.source is not response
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
