"""Say who is asking."""

from scrapy import Spider
from scrapy.downloadermiddlewares import useragent


class UserAgentMiddleware(useragent.UserAgentMiddleware):
    """USER_AGENT holds the options user_agent and contact by now."""

    def spider_opened(self, spider: Spider) -> None:
        """On one of webcrawl's spiders, the attribute user_agent is that option's default and not Scrapy's."""
        if not hasattr(spider, "make_plan"):
            super().spider_opened(spider)
