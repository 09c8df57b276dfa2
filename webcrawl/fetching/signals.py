"""The project's own Scrapy signals."""

from scrapy.crawler import Crawler
from twisted.python.failure import Failure

visit_ended = object()
"""Sent with `visit` once its items have been through the pipelines, in the transaction that records its ending."""

outputs_wanted = object()
"""Sent with `store` when the crawl is over, for whatever writes a view of it."""

pipelines_closing = object()
"""Sent when fetching is over, while items can still go through the pipelines. Handlers are awaited."""


def send_or_raise(crawler: Crawler, signal: object, **arguments: object) -> None:
    """Scrapy would only log what a handler raises."""
    for _, result in crawler.signals.send_catch_log(signal, dont_log=Exception, **arguments):
        if isinstance(result, Failure):
            result.raiseException()
