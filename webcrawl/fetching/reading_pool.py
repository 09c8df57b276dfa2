"""A crawl's pool of readers. Until it is worth starting, and wherever there is none, the crawl reads by itself."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

from scrapy.crawler import Crawler

from webcrawl.errors import OptionError, PageError
from webcrawl.fetching.control import control_of
from webcrawl.fetching.open_run import run_of
from webcrawl.fetching.per_crawler import PerCrawler
from webcrawl.pool.demand import READERS_SETTING, Demand, usable_readers
from webcrawl.pool.launching import launched_early
from webcrawl.pool.readers import Readers

T = TypeVar("T")

_GRACE = 1.0  # seconds that readers get when the crawl is stopped, for pages that are fetched already


class ReadingPool:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler, self._control, self._demand = crawler, control_of(crawler), Demand()
        self._chosen = chosen_readers(crawler.settings.get(READERS_SETTING))
        self._readers: Readers | None = None
        self._awaits_readers = bool(self._chosen or launched_early)  # rather than read here while they start

    @property
    def is_in_use(self) -> bool:
        return self._readers is not None and (self._awaits_readers or self._readers.is_ready)

    @contextmanager
    def reading_here(self, *, is_new_page: bool) -> Iterator[None]:
        self._demand.pages += is_new_page
        with self._demand.timing():
            yield

    def start_if_repaid(self, module: str) -> None:
        """Readers import `module` before they take any work."""
        if self._readers or self._chosen == 0:
            return
        run = run_of(self._crawler)
        certain = self._chosen or len(launched_early)
        if repaid := certain or (run and self._demand.readers_repaid(run.frontier.pending)):
            most = self._chosen or usable_readers()
            self._readers = Readers(most, module)
            self._control.cleanup.callback(self._readers.close)
            self._readers.grow(certain or min(repaid, most - 1))  # at first, one core is left to the crawl

    def offer(self, work: Callable[[], Any]) -> bool:
        """Returns whether there was a reader to queue it for. Nothing tells when it is done."""
        if not (self._readers and self._readers.is_ready):
            return False
        self._readers.offer(work)
        return True

    def begin(self, work: Callable[[], T]) -> Callable[[], Awaitable[T]]:
        """Gives the way to its result. If there is no reader, or that fails, the crawl then does it itself."""
        may_wait = not self._control.is_stopping  # or a reader may still be at a page that hangs
        offered = self._readers.offer(work) if self._readers and self._readers.is_ready and may_wait else None

        async def result() -> T:
            answer = await offered if offered else None
            return cast(T, answer.result) if answer and answer.refusal is None else work()

        return result

    async def result_of(self, work: Callable[[], Any]) -> Any:
        """None if the crawl must do it itself. Raises PageError and StoppedError."""
        assert self._readers
        with self._control.interruptible(_GRACE):
            answer = await self._readers.answer(work)
        if answer and answer.refusal is not None:
            raise PageError(answer.refusal)
        self._crawler.stats.inc_value("readers/pages" if answer else "readers/handed_back")
        return answer and answer.result


def chosen_readers(setting: object) -> int | None:
    if setting is not None and not str(setting).isdecimal():
        raise OptionError(f"{READERS_SETTING} is {setting}, and must be a number of processes, or 0 for none")
    return None if setting is None else int(str(setting))


@PerCrawler
def pool_of(crawler: Crawler) -> ReadingPool:
    return ReadingPool(crawler)
