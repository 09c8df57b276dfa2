"""Why a request has no response. Each message is a reason, fit for an item and the summary."""

from scrapy.exceptions import IgnoreRequest


class FetchError(Exception):
    """`retry` says whether a later run might fare better."""

    def __init__(self, reason: str, *, retry: bool = False) -> None:
        super().__init__(reason)
        self.retry = retry


class TransientError(FetchError):
    """Worth another try at once."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason, retry=True)


class UnreachableError(TransientError):
    """No connection was made, so the fault is the host's and not one page's."""


class SkippedError(FetchError, IgnoreRequest):
    """The crawl chose not to have it."""


class StoppedError(IgnoreRequest):
    """The crawl is being stopped. The URL stays pending."""
