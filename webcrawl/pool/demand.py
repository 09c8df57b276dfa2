"""How many readers a process may have, and whether a crawl has enough reading ahead of it to repay them."""

import math
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

READERS_SETTING = "WEBCRAWL_READERS"
"""How many readers to use from the first page on. Unless it is set, that goes by the cores and by the work."""

MOST_READERS = 8  # one crawl's process cannot keep more busy
WORTH_A_READER = 0.5  # seconds of reading that lie ahead; it takes a third of that to start
LEAST_SHARE = 0.05  # of the crawl's time; below it the pace or the site sets the speed
LEAST_PAGES = 3

_ENOUGH_TO_JUDGE = 0.3  # seconds
_BUSY = 0.75  # of the time
_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def usable_readers() -> int:
    """At most one for each core. With one core there is nothing to gain."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # a container's limit
        allowed, period = _QUOTA.read_text().split()
        cores = min(cores, math.ceil(int(allowed) / int(period)))
    return min(cores, MOST_READERS) if cores > 1 else 0


class Idleness:
    """Whether the crawl's process has time to spare. If not, one more reader would only take its core."""

    def __init__(self) -> None:
        self._since = time.monotonic(), time.thread_time()

    def has_lasted(self) -> bool:
        """Since the last answer that was based on enough time."""
        (began, had_used), now = self._since, (time.monotonic(), time.thread_time())
        if now[0] - began < _ENOUGH_TO_JUDGE:
            return False
        self._since = now
        return now[1] - had_used < _BUSY * (now[0] - began)


class Demand:
    """Times the reading that the crawl's own process does."""

    def __init__(self) -> None:
        self.pages = 0
        self._seconds, self._began = 0.0, time.monotonic()

    @contextmanager
    def timing(self) -> Iterator[None]:
        began = time.thread_time()
        yield
        self._seconds += time.thread_time() - began

    def readers_repaid(self, pending: int) -> int:
        if self.pages < LEAST_PAGES or self._seconds < LEAST_SHARE * (time.monotonic() - self._began):
            return 0
        return int(pending * self._seconds / self.pages / WORTH_A_READER)
