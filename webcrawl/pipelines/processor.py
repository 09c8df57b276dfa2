"""Scrapy's manager of pipelines, which lets a crawl give its last items before they close."""

from typing import Self

from scrapy.crawler import Crawler
from scrapy.pipelines import ItemPipelineManager

from webcrawl.errors import WebcrawlError
from webcrawl.fetching.control import control_of
from webcrawl.fetching.failures import described
from webcrawl.fetching.open_run import run_of
from webcrawl.fetching.signals import pipelines_closing
from webcrawl.web.reasons import Cause


class ItemProcessor(ItemPipelineManager):
    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        processor = super().from_crawler(crawler)
        # Every component has checked its options, and this is the last place where Scrapy fails cleanly.
        run_of(crawler)
        return processor

    async def close_spider_async(self) -> None:
        assert self.crawler
        await self.crawler.signals.send_catch_log_async(pipelines_closing)
        try:
            await super().close_spider_async()
        except Exception as error:
            reason = described(error, Cause.SPIDER_FAILED, "a pipeline failed to close")
            control_of(self.crawler).fail(WebcrawlError(reason.words))
            raise
