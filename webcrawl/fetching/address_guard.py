"""Keep a crawl of the public web out of the machine and the network that it runs in."""

from collections.abc import Awaitable, Callable, Iterable

from scrapy.crawler import Crawler

from webcrawl.fetching import names
from webcrawl.fetching.failures import SkippedError
from webcrawl.fetching.per_crawler import PerCrawler
from webcrawl.fetching.plan import plan_of
from webcrawl.web import urls
from webcrawl.web.addresses import ip_address, is_private
from webcrawl.web.reasons import Cause, Reason

REASON = Reason(Cause.PRIVATE_ADDRESS, "a private address, in a crawl of a public site (private=yes allows it)")

LookUp = Callable[[str], Awaitable[list[str]]]


class AddressGuard:
    """Refuses private addresses with SkippedError, unless the user started there."""

    def __init__(self, starts: Iterable[str], *, is_open: bool, look_up: LookUp = names.look_up) -> None:
        self._is_open, self._look_up = is_open, look_up
        self._start_is_private: dict[str, bool | None] = {}  # by the first answer for each; None until then
        self._known: dict[str, list[str]] = {}  # the hosts that only a proxy connects to
        for url in starts:
            self.add_start(url)

    def add_start(self, url: str) -> None:
        if host := urls.split(url).hostname.strip("[]"):
            self._start_is_private.setdefault(host, None)

    async def resolve(self, host: str) -> list[str]:
        """The addresses to connect to. They are the ones checked, so a name cannot change its answer in between."""
        addresses = await self._look_up(host)
        await self._permit(host, addresses)
        return addresses

    async def check(self, host: str, *, look_up: bool = False) -> None:
        """For a host that `resolve` will not see: an address, or a name that a proxy resolves."""
        if not self._is_open:
            await self._permit(host, [host, *await self._addresses(host)] if look_up else [host])

    async def _permit(self, host: str, addresses: list[str]) -> None:
        if self._is_open:
            return
        private = any(map(is_private, addresses))
        if self._start_is_private.get(host, False) is None:
            self._start_is_private[host] = private
        if private and not self._start_is_private.get(host) and not await self._starts_are_all_private():
            raise SkippedError(REASON)

    async def _starts_are_all_private(self) -> bool:
        for host in list(self._start_is_private):
            if self._start_is_private[host] is None:
                self._start_is_private[host] = any(map(is_private, await self._addresses(host)))
            if not self._start_is_private[host]:
                return False
        return True

    async def _addresses(self, host: str) -> list[str]:
        if host not in self._known:
            try:
                self._known[host] = [host] if ip_address(host) else await self._look_up(host)
            except OSError:
                self._known[host] = []
        return self._known[host]


@PerCrawler
def guard_of(crawler: Crawler) -> AddressGuard:
    plan = plan_of(crawler)
    return AddressGuard(plan.starts.urls, is_open=plan.options.private)
