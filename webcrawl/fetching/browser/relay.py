"""The browser has no network of its own: its requests are made by the crawler, through all its middlewares."""

import asyncio
import base64
import json
import time
from collections import OrderedDict
from contextlib import suppress
from functools import partial

from playwright.async_api import BrowserContext, Route
from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Request as BrowserRequest
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from webcrawl.fetching.failures import FetchError, SkippedError, StoppedError
from webcrawl.fetching.jar import PlainCookie, jars_of
from webcrawl.fetching.meta import Keep
from webcrawl.fetching.observing import script_answer
from webcrawl.fetching.pages import page_of
from webcrawl.fetching.plan import plan_of, rules_of
from webcrawl.fetching.redirects import fetch_landing
from webcrawl.items import ScriptAnswer
from webcrawl.reading.page import MAX_PARSE_SIZE
from webcrawl.reading.references.markup import Role
from webcrawl.web import charsets, media, traps, urls
from webcrawl.web.links import Follow
from webcrawl.web.reasons import Cause, Reason
from webcrawl.web.rules import Rules

CACHE_SIZE = 64 * 2**20
MOST_REQUESTS = 2000  # for one tab

_SHOWN = ("image", "stylesheet", "font", "media")
_STATIC = (*_SHOWN, "script")
_SET_BY_THE_CRAWLER = ("user-agent", "cookie", "accept-encoding", "content-length", "host", "range")
_OF_THE_TRANSPORT = ("content-encoding", "content-length", "transfer-encoding", "content-disposition")
_NOT_FOR_THE_BROWSER = Reason(Cause.BROWSER, "not for the browser")
_ONE_PIXEL = base64.b64decode("R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==")


class AssetCache:
    """Scripts, styles and images that were fetched lately, as most pages of a site share them."""

    def __init__(self) -> None:
        self.responses: OrderedDict[str, Response] = OrderedDict()
        self.fetching: dict[str, asyncio.Future[Response | None]] = {}
        self._size = 0

    def put(self, url: str, response: Response) -> None:
        self.responses[url] = response
        self._size += len(response.body) + 4096
        while self._size > CACHE_SIZE:
            self._size -= len(self.responses.popitem(last=False)[1].body) + 4096


class Relay:
    """Answers the requests of one tab."""

    def __init__(self, crawler: Crawler, cache: AssetCache, page: Response, *, may_navigate: bool) -> None:
        self._crawler, self._rules = crawler, rules_of(crawler)
        self.makes_a_copy = plan_of(crawler).keep is Keep.ALL or plan_of(crawler).options.warc
        fetches_assets = getattr(crawler.spider, "follows", {}).get(Role.ASSET) is Follow.ASSET
        self._keeps_assets = plan_of(crawler).options.warc and not fetches_assets
        self._cache, self._may_navigate = cache, may_navigate
        self._at_hand: Response | None = page  # the answer to the next navigation
        self._jar = jars_of(crawler)[page.request.meta.get("cookiejar") if page.request else None]
        self._known_cookies: set[PlainCookie] = set()
        self._paths: set[str] = set()
        self._is_closed = False
        self.loaded: dict[str, None] = {}  # what the page shows
        self.answers: dict[tuple[str, str, bytes], ScriptAnswer] = {}  # what it fetched as data, if that is kept
        self.moves_to: str | None = None
        self.refused: str | None = None  # the last page or data that the crawl would not fetch, and why
        self.in_flight: dict[object, float] = {}  # when each began
        self.requests = 0
        self.last_news = time.monotonic()  # when an address that is not merely polled last answered

    async def give_cookies(self, context: BrowserContext) -> None:
        self._known_cookies = set(self._jar)
        for each in self._known_cookies:
            with suppress(PlaywrightError):  # Chromium is stricter than servers are
                await context.add_cookies(
                    [
                        {
                            "name": each.name,
                            "value": each.value,
                            "domain": each.domain,
                            "path": each.path,
                            "secure": each.secure,
                            "httpOnly": each.http_only,
                        }
                    ]
                )

    async def take_cookies(self, context: BrowserContext) -> None:
        """Only those that this tab has changed: the jar may have newer values of the rest."""
        cookies = {
            PlainCookie(c["name"], c["value"], c["domain"], c["path"], c["secure"], http_only=c["httpOnly"])
            for c in await context.cookies()
        }
        known = {(each.name, each.value) for each in self._known_cookies}
        self._jar.update(each for each in cookies if (each.name, each.value) not in known)
        self._known_cookies = cookies

    def close(self) -> None:
        self._is_closed = True

    async def answer(self, route: Route, asked: BrowserRequest) -> None:
        self.in_flight[route] = time.monotonic()
        self.requests += 1
        try:
            await (self._navigate(route, asked) if asked.is_navigation_request() else self._load(route, asked))
        finally:
            del self.in_flight[route]
            if (path := asked.url.partition("?")[0]) not in self._paths:
                self._paths.add(path)
                self.last_news = time.monotonic()

    async def _navigate(self, route: Route, asked: BrowserRequest) -> None:
        is_top = asked.frame.parent_frame is None
        if is_top and self._at_hand:
            response, self._at_hand = self._at_hand, None
            await _fulfil(route, response)
        elif is_top and not self._may_navigate:
            self.moves_to = self.moves_to or (asked.url if asked.method == "GET" else None)
            await route.fulfill(status=204)  # a browser stays where it is for "no content"
        elif not (fetched := await self._fetch(asked)):
            await route.fulfill(status=204)
        elif is_top and fetched.url != urls.address(asked.url):
            # Chromium would follow a real redirect by itself, past the relay.
            self._at_hand = fetched
            moving = f"<script>location.replace({json.dumps(fetched.url).replace('<', '%3C')})</script>"
            await route.fulfill(content_type="text/html", body=moving)
        else:
            await _fulfil(route, fetched)

    async def _load(self, route: Route, asked: BrowserRequest) -> None:
        kind, url = asked.resource_type, urls.address(asked.url)
        if url and (kind in _SHOWN or (kind == "script" and self.makes_a_copy)) and url.startswith(urls.WEB_SCHEMES):
            self.loaded[url] = None
        if kind == "image" and not self.makes_a_copy:
            await route.fulfill(content_type="image/gif", body=_ONE_PIXEL)  # an error might make a script remove it
            return
        response = None
        is_prefetch = kind == "other" and bool(media.type_by_name(urls.split(url or "").path))
        if url and (kind in _STATIC or is_prefetch) and kind != "media" and asked.method == "GET":
            response = self._cache.responses.get(url) or await self._fetch_once(url, asked)
            if response and self._keeps_assets:
                self._keep(url, Request(url), response)
            elif response and is_prefetch and response.status == 200 and self.makes_a_copy:
                self.loaded[url] = None
            response = _as_if_at(url, response) if response else None
        elif kind in ("xhr", "fetch", "other") and url:
            response = await self._fetch(asked)
            if response and self.makes_a_copy:
                request = Request(url, None, asked.method, own_headers(asked.headers), asked.post_data_buffer)
                self._keep(url, request, response)
        await (_fulfil(route, response) if response else route.abort())

    def _keep(self, url: str, request: Request, response: Response) -> None:
        """Of a request that is repeated the first answer counts, as a replay begins where the page began."""
        self.answers.setdefault((request.method, url, request.body), script_answer(url, request, response))

    async def _fetch_once(self, url: str, asked: BrowserRequest) -> Response | None:
        if url in self._cache.fetching:
            return await asyncio.shield(self._cache.fetching[url]) or await self._fetch(asked)
        self._cache.fetching[url] = fetching = asyncio.ensure_future(self._fetch(asked))
        try:
            response = await asyncio.shield(fetching)
        finally:
            del self._cache.fetching[url]
        if response and response.status == 200:
            self._cache.put(url, response)
        return response

    async def _fetch(self, asked: BrowserRequest) -> Response | None:
        url = urls.address(asked.url) or ""
        if asked.resource_type not in _STATIC:
            await self.take_cookies(asked.frame.page.context)
        headers = own_headers(asked.headers)
        is_page = asked.is_navigation_request() and asked.frame.parent_frame is None
        meta = {"verbatim_url": True, "download_maxsize": MAX_PARSE_SIZE, "max_retry_times": int(asked.method == "GET")}
        if not url.startswith(urls.WEB_SCHEMES):
            return None
        try:
            request = Request(url, None, asked.method, headers, asked.post_data_buffer, meta=meta)
            return await fetch_landing(self._crawler, request, check=partial(self._check, is_page=is_page))
        except (FetchError, StoppedError) as error:
            if is_page or (asked.resource_type in ("xhr", "fetch") and self._rules.scope.has_host(url)):
                self.refused = f"{url}: {error}"
        return None

    def _check(self, request: Request, *, is_page: bool) -> None:
        """robots.txt, the pace and the address guard are kept further on, as for any request."""
        check_rules(self._rules, request.url)
        if self._is_closed or self.requests > MOST_REQUESTS:
            raise SkippedError(_NOT_FOR_THE_BROWSER)
        if is_page and (reason := self._rules.scope.page_verdict(request.url, needs_allow=False)):
            raise SkippedError(reason)


def check_rules(rules: Rules, url: str) -> None:
    """Raises SkippedError for what no page may have the crawler ask for."""
    signs_out = rules.skip_traps and traps.trap_reason(url, signed_in=rules.signed_in) == traps.SIGN_OUT
    if rules.scope.asset_verdict(url) or signs_out:
        raise SkippedError(_NOT_FOR_THE_BROWSER)


def own_headers(sent: dict[str, str]) -> dict[str, str]:
    """Those of a browser's request that the crawler sends as they are."""
    return {name: value for name, value in sent.items() if name not in _SET_BY_THE_CRAWLER and "sec-ch-ua" not in name}


def _as_if_at(url: str, response: Response) -> Response:
    """The browser sees no redirect, so a module or style sheet that has moved gets its own URLs made absolute."""
    if response.url == url or not (page := page_of(response)).reader:
        return response
    text = page.text
    for mention in sorted(page.reader(text), key=lambda mention: -mention.start):
        if absolute := page.resolve(mention.written):
            text = text[: mention.start] + mention.spell(absolute) + text[mention.end :]
    return response.replace(body=(charsets.BOM + text).encode())


async def _fulfil(route: Route, response: Response) -> None:
    headers = {
        name.decode().lower(): (b"\n" if name == b"Set-Cookie" else b", ").join(values).decode("latin-1")
        for name, values in response.headers.items()
    }
    headers = {name: value for name, value in headers.items() if name not in (*_OF_THE_TRANSPORT, "location")}
    await route.fulfill(status=response.status, headers=headers, body=response.body)
