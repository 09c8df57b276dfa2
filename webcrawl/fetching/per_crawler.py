"""Objects that the components of one crawler share. Each component asks for just those that it needs."""

from collections.abc import Callable
from typing import Generic, TypeVar

from scrapy.crawler import Crawler

T = TypeVar("T")


class PerCrawler(Generic[T]):
    """Decorates a function of a crawler, so that it is called once for each."""

    def __init__(self, make: Callable[[Crawler], T]) -> None:
        self._make, self._name = make, f"{make.__module__}.{make.__name__}"

    def __call__(self, crawler: Crawler) -> T:
        if self._name not in vars(crawler):
            self.provide(crawler, self._make(crawler))
        made: T = vars(crawler)[self._name]
        return made

    def provide(self, crawler: Crawler, value: T) -> None:
        """Use `value` for this crawler, and make none."""
        vars(crawler)[self._name] = value
