"""The download handler for http and https. Unlike Scrapy's own, it streams, and it notices a damaged body."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from webcrawl.fetching.network import network_of


class StreamingHandler:
    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        # Scrapy imports every handler's class at once, and a job on local files has no need of aiohttp.
        from webcrawl.fetching.http.downloads import Downloads

        self._downloads = Downloads(network_of(crawler))

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def download_request(self, request: Request) -> Response:
        return await self._downloads.response_to(request)

    async def close(self) -> None:
        await self._downloads.close()
