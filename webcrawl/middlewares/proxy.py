"""Choose a request's proxy."""

from contextlib import suppress
from typing import Self
from urllib.request import getproxies

from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.httpproxy import HttpProxyMiddleware
from scrapy.exceptions import NotConfigured

from webcrawl.fetching.plan import options_of
from webcrawl.web import proxies

_UNUSABLE = "unusable://proxy"  # fails the requests that it is for, which must not go without one, and no others


class ProxyMiddleware(HttpProxyMiddleware):
    """Adds the option `proxy`, and reads the environment as curl does: all_proxy counts, and no scheme means http."""

    def __init__(self, chosen: str | None, auth_encoding: str | None) -> None:
        super().__init__("utf-8")
        environment = getproxies()
        for scheme in ("http", "https"):
            name = scheme if scheme in environment else "all"
            try:
                if written := _with_known_credentials(chosen, environment) if chosen else environment.get(name):
                    self.proxies[scheme] = self._get_proxy(proxies.proxy_url(written), "http")
            except ValueError:
                self.proxies[scheme] = None, _UNUSABLE
        self.auth_encoding = auth_encoding  # for the proxies that requests name

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        chosen = options_of(crawler).proxy
        if not chosen and not crawler.settings.getbool("HTTPPROXY_ENABLED"):
            raise NotConfigured
        return cls(chosen, crawler.settings["HTTPPROXY_AUTH_ENCODING"])

    def _get_proxy(self, url: str, orig_type: str) -> tuple[bytes | None, str]:
        return super()._get_proxy(proxies.with_scheme(url), orig_type)


def _with_known_credentials(chosen: str, environment: dict[str, str]) -> str:
    """A worker and `recrawl` get the option without its credentials, and find them in their own environment."""
    for written in environment.values():
        with suppress(ValueError):
            if proxies.without_credentials(proxies.proxy_url(written)) == chosen:
                return written
    return chosen
