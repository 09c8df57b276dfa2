"""Sign in, stay signed in, and say so when that fails."""

import asyncio
from typing import TYPE_CHECKING, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import HtmlResponse, Response
from w3lib.http import basic_auth_header

from webcrawl.errors import WebcrawlError
from webcrawl.fetching import meta
from webcrawl.fetching.address_guard import guard_of
from webcrawl.fetching.control import control_of
from webcrawl.fetching.failures import FetchError, StoppedError
from webcrawl.fetching.jar import jars_of
from webcrawl.fetching.pages import page_of
from webcrawl.fetching.plan import WORKER_SETTING, plan_of, read_password, rules_of
from webcrawl.fetching.redirects import fetch_landing, fetch_once, location
from webcrawl.fetching.visits import visits_of
from webcrawl.reading.page import Page
from webcrawl.web import reasons, traps, urls
from webcrawl.web.reasons import Cause, Reason
from webcrawl.web.scope import same_site

if TYPE_CHECKING:
    from webcrawl.reading.forms.signin import SignInForm

LOST = Reason(Cause.SIGN_IN, "the sign-in was lost or not accepted: the site asks for it", retry=True)
FORBIDDEN = Reason(Cause.SIGN_IN, "the site asks for a sign-in, though the session is good")
MOST_SIGN_INS_IN_VAIN = 3

_SESSION = meta.PREFIX + "session"
_SIGNED_IN_AGAIN = meta.PREFIX + "signed_in_again"


class SignInMiddleware:
    """Sends basic credentials to their own site, and fills in the `login` form before any other request."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler, self._plan, self._control = crawler, plan_of(crawler), control_of(crawler)
        self._jar, self._scope = jars_of(crawler)[None], rules_of(crawler).scope
        if not self._plan.is_signed_in:
            raise NotConfigured
        self._login = urls.address(self._plan.options.login or "")
        has_password = self._login and not crawler.settings.get(WORKER_SETTING)
        self._password = read_password(self._plan.options.username or "") if has_password else None
        self._lock = asyncio.Lock()
        self._session = 0  # counts sign-ins
        self._in_vain = 0
        self._form_words: set[str] = set()
        self._form_pages = {self._login.partition("?")[0]} if self._login else set()
        if self._login:
            guard_of(crawler).add_start(self._login)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_request(self, request: Request) -> None:
        target = urls.split(request.url)
        for url, (user, password) in self._plan.starts.credentials.items():
            start = urls.split(url)
            if target.site == start.site and (
                target.scheme in (start.scheme, "https") or url in self._plan.starts.bare
            ):
                request.headers.setdefault("Authorization", basic_auth_header(user, password, "utf-8"))
        if meta.ERRAND not in request.meta:
            await self.sign_in()
            request.meta[_SESSION] = self._session

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        if meta.JOB not in request.meta or meta.FROM_STORE in request.meta:
            return response
        try:
            return await self._sign_in_again(request) if self._asks_for_sign_in(request, response) else response
        except (FetchError, StoppedError) as error:
            visits_of(self._crawler).fail(request, error)  # no middleware sees what is raised here
            raise

    async def _sign_in_again(self, request: Request) -> Request:
        job = request.meta[meta.JOB]
        if self._password is None or self._in_vain >= MOST_SIGN_INS_IN_VAIN:
            raise FetchError(LOST)
        if _SIGNED_IN_AGAIN not in request.meta:
            await self.sign_in(stale=request.meta.get(_SESSION, self._session))
            return request.replace(dont_filter=True, meta={**request.meta, _SIGNED_IN_AGAIN: True})
        if job.referrer and not job.start:
            # If the page that led here can still be had, the session is good and this page is just not for this user.
            probe = Request(job.referrer, meta={"verbatim_url": True})
            if not self._asks_for_sign_in(probe, await fetch_once(self._crawler, probe)):
                raise FetchError(FORBIDDEN)
        self._in_vain += 1
        raise FetchError(LOST)

    async def sign_in(self, stale: int = 0) -> None:
        """Sign in, unless that has been done since the session `stale`. A failure stops the crawl."""
        if self._password is None:
            return
        async with self._lock:
            if self._session != stale:
                return
            try:
                await self._submit_form(self._password)
            except FetchError as error:
                self._control.stop(WebcrawlError(f"cannot sign in at {self._login}: {error}"))
                raise StoppedError from error
            self._session += 1

    async def _submit_form(self, password: str) -> None:
        assert self._login
        page = _page_of(await self._land(Request(self._login)))
        form = _sign_in_form(page)
        if not form and self._session:
            return  # many sites send a visitor who is still signed in away from the form
        if not form:
            raise FetchError(
                Reason(
                    Cause.SIGN_IN, "the page has no form with a password field; sign in with a browser and use cookies"
                )
            )
        self._form_words = _words(page)
        self._form_pages.add(page.url.partition("?")[0])
        filled = form.submission(self._plan.options.username or "", password)
        if filled is None:
            raise FetchError(
                Reason(Cause.SIGN_IN, "its form cannot be submitted; sign in with a browser and use cookies")
            )
        if filled.method != "POST":
            raise FetchError(
                Reason(
                    Cause.SIGN_IN, "its form would put the password in a URL; sign in with a browser and use cookies"
                )
            )
        headers = {**dict(filled.headers), "Referer": page.url, "Origin": urls.split(page.url).origin}
        cookies = set(self._jar)
        landing = await self._land(Request(filled.url, method="POST", headers=headers, body=filled.body))
        # Some sites keep a sign-in box on every page, so being sent on with a new cookie counts as success too.
        is_sent_on = landing.url != filled.url and not self._is_form_page(landing.url)
        if _sign_in_form(_page_of(landing)) and not (is_sent_on and cookies != set(self._jar)):
            raise FetchError(Reason(Cause.SIGN_IN, "the site shows the form again; check username and the password"))

    async def _land(self, request: Request) -> Response:
        request.meta.update({meta.ERRAND: True, "dont_retry": bool(request.body)})
        response = await fetch_landing(self._crawler, request, check=self._guard_password)
        if response.status >= 400:
            raise FetchError(reasons.for_status(response.status))
        return response

    def _guard_password(self, request: Request) -> None:
        """A request that holds the password stays on the sign-in page's site."""
        assert self._login
        is_downgrade = self._login.startswith("https:") and not request.url.startswith("https:")
        if request.body and (is_downgrade or not same_site(request.url, self._login)):
            origin = urls.split(request.url).origin
            raise FetchError(
                Reason(Cause.SIGN_IN, f"the password would go to {origin}; give that site's page as login")
            )

    def _asks_for_sign_in(self, request: Request, response: Response) -> bool:
        if self._is_form_page(request.url) or not self._scope.has_host(request.url):
            return False
        if not (self._login or self._plan.options.cookies or self._plan.has_session):
            return False  # basic credentials have no session to lose
        if destination := location(response):
            return self._is_form_page(destination)
        if not self._login:
            return False
        if b"password" not in response.body.lower() or not _sign_in_form(page := _page_of(response)):
            return response.status == 401
        words = _words(page)  # is it the sign-in page, shown in place of the one asked for?
        return response.status == 401 or len(words & self._form_words) >= 0.8 * len(words | self._form_words)

    def _is_form_page(self, url: str) -> bool:
        if not self._login:
            return traps.is_sign_in_page(url)
        # Where one script serves every page, only the query tells the sign-in page from the rest.
        return url.startswith(self._login) if "?" in self._login else url.partition("?")[0] in self._form_pages


def _page_of(response: Response) -> Page:
    """What is not HTML counts as an empty page."""
    return page_of(response) if isinstance(response, HtmlResponse) else Page(response.url, b"")


def _sign_in_form(page: Page) -> "SignInForm | None":
    from webcrawl.reading.forms.signin import sign_in_form  # slow to import, and few crawls sign in

    return sign_in_form(page)


def _words(page: Page) -> set[str]:
    return set(page.document.to_text().split())
