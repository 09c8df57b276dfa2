"""Scrapy's manager of pipelines, which lets a crawl give its last items before they close."""

from scrapy.pipelines import ItemPipelineManager

from webcrawl.crawl.context import crawl_of
from webcrawl.crawl.signals import pipelines_closing
from webcrawl.fetching.failures import described
from webcrawl.messages.errors import WebcrawlError
from webcrawl.web.reasons import Cause


class ItemProcessor(ItemPipelineManager):
    async def close_spider_async(self) -> None:
        assert self.crawler
        await self.crawler.signals.send_catch_log_async(pipelines_closing)
        try:
            await super().close_spider_async()
        except Exception as error:
            reason = described(error, Cause.SPIDER_FAILED, "a pipeline failed to close")
            crawl_of(self.crawler).control.fail(WebcrawlError(reason.words))
            raise
