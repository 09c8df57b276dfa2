"""Keep a crawl of the public web out of the machine and the network that it runs in."""

import socket
from collections.abc import Iterable

from aiohttp.abc import AbstractResolver, ResolveResult
from aiohttp.resolver import ThreadedResolver

from webcrawl.fetching.failures import SkippedError
from webcrawl.web import urls
from webcrawl.web.addresses import ip_address, is_private
from webcrawl.web.reasons import Cause, Reason

REASON = Reason(Cause.PRIVATE_ADDRESS, "a private address, in a crawl of a public site (private=yes allows it)")


class AddressGuard(AbstractResolver):
    """A resolver that refuses private addresses, unless the user started there.

    The addresses that it checks are the ones connected to, so a name cannot change its answer in between.
    """

    def __init__(self, starts: Iterable[str], *, is_open: bool, resolver: AbstractResolver | None = None) -> None:
        self._is_open, self._resolver = is_open, resolver
        self._start_is_private: dict[str, bool | None] = {}  # by the first answer for each; None until then
        for url in starts:
            self.add_start(url)

    def add_start(self, url: str) -> None:
        if host := urls.split(url).hostname.strip("[]"):
            self._start_is_private.setdefault(host, None)

    async def check(self, host: str, *, look_up: bool = False) -> None:
        """For a host that `resolve` will not see: an address, or with `look_up` a name that a proxy resolves."""
        if ip_address(host):
            await self._permit(host, [host])
        elif look_up:
            await self._permit(host, await self._addresses(host))

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        self._resolver = self._resolver or ThreadedResolver()
        results = await self._resolver.resolve(host, port, family)
        await self._permit(host, [result["host"] for result in results])
        return results

    async def close(self) -> None:
        if self._resolver:
            await self._resolver.close()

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
        self._resolver = self._resolver or ThreadedResolver()
        try:
            return (
                [host]
                if ip_address(host)
                else [r["host"] for r in await self._resolver.resolve(host, 0, socket.AF_UNSPEC)]
            )
        except OSError:
            return []
