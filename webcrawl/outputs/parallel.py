"""Spread pure work over the machine's cores."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from itertools import chain, islice
from typing import TypeVar

MOST_PROCESSES = 4
BATCH_BYTES = 2**19

Task = TypeVar("Task")
Result = TypeVar("Result")


def in_parallel(
    work: Callable[[Task], Result], tasks: Iterable[Task], size: Callable[[Task], int]
) -> Iterator[tuple[Task, Result]]:
    """Each task with its result, in order. Only a few batches are held at a time."""
    batches = _batches(tasks, size)
    first = list(islice(batches, 4))
    # Forking is what makes helpers cheap enough, and only on Linux is it safe.
    cores = min(len(os.sched_getaffinity(0)), MOST_PROCESSES) if sys.platform == "linux" else 1
    if cores == 1 or len(first) < 4:
        yield from ((task, work(task)) for batch in chain(first, batches) for task in batch)
        return
    with ProcessPoolExecutor(cores, multiprocessing.get_context("fork"), _serve_parent, (os.getpid(),)) as pool:
        running: deque[tuple[list[Task], Future[list[Result]]]] = deque()
        for batch in chain(first, batches):
            running.append((batch, pool.submit(_work_through, work, batch)))
            if len(running) > 3 * cores:
                done, results = running.popleft()
                yield from zip(done, results.result(), strict=True)
        for done, results in running:
            yield from zip(done, results.result(), strict=True)


def _batches(tasks: Iterable[Task], size: Callable[[Task], int]) -> Iterator[list[Task]]:
    batch: list[Task] = []
    filled = 0
    for task in tasks:
        batch.append(task)
        filled += size(task) + 4096
        if filled >= BATCH_BYTES:
            yield batch
            batch, filled = [], 0
    if batch:
        yield batch


def _work_through(work: Callable[[Task], Result], batch: list[Task]) -> list[Result]:
    return [work(task) for task in batch]


def _serve_parent(parent: int) -> None:
    """A helper shares its parent's lock on the folder, so it must not outlive a parent that is killed."""

    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.05)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
