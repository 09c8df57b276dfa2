"""The project's own Scrapy signals."""

from pydispatch.dispatcher import getReceivers, liveReceivers  # type: ignore[import-untyped]
from scrapy.crawler import Crawler

visit_ended = object()
"""Sent with `visit` once its items have been through the pipelines, in the transaction that records its ending."""

outputs_wanted = object()
"""Sent with `store` when the crawl is over, for whatever writes a view of it."""

pipelines_closing = object()
"""Sent when fetching is over, while items can still go through the pipelines. Handlers are awaited."""


def send_or_raise(crawler: Crawler, signal: object, **arguments: object) -> None:
    """Scrapy would only log what a handler raises, and inspect each one's signature at every call."""
    for handler in liveReceivers(getReceivers(crawler, signal)):
        handler(**arguments)
