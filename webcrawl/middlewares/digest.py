"""Use the password of a start URL where the site asks for Digest and not Basic."""

import secrets
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from webcrawl.fetching import meta
from webcrawl.fetching.plan import plan_of
from webcrawl.starts import Starts
from webcrawl.web import digest, urls

MOST_CHALLENGES = 3  # for one request

_CHALLENGES = meta.PREFIX + "challenges"


class DigestMiddleware:
    """Once a site has given a challenge, every request answers it, so that only the first is made twice."""

    def __init__(self, starts: Starts) -> None:
        self._starts = starts
        self._challenges: dict[str, digest.Challenge] = {}  # by origin

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        starts = plan_of(crawler).starts
        if not starts.credentials:
            raise NotConfigured
        return cls(starts)

    def process_request(self, request: Request) -> None:
        parts = urls.split(request.url)
        if (challenge := self._challenges.get(parts.origin)) and (credentials := self._credentials(request)):
            target = parts.path + f"?{parts.query}" * ("?" in request.url.partition("#")[0])
            answer = challenge.answer(credentials, request.method, target, request.body, secrets.token_hex(16))
            request.headers["Authorization"] = answer.encode("latin-1")

    def process_response(self, request: Request, response: Response) -> Request | Response:
        if response.status != 401 or not self._credentials(request):
            return response
        challenge = digest.challenge_in(each.decode("latin-1") for each in response.headers.getlist("WWW-Authenticate"))
        met = request.meta.get(_CHALLENGES, 0)
        if not challenge or met >= (MOST_CHALLENGES if challenge.is_stale else 1):
            return response
        self._challenges[urls.split(request.url).origin] = challenge
        return request.replace(meta={**request.meta, _CHALLENGES: met + 1}, dont_filter=True)

    def _credentials(self, request: Request) -> tuple[str, str] | None:
        known = self._starts.credentials.items()
        return next((each for start, each in known if self._starts.shares_secrets(start, request.url)), None)
