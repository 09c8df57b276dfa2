"""A seeded simulation: the share of changes that the recrawl schedule catches, beside a uniform one."""

import random
from bisect import bisect_right
from itertools import accumulate, takewhile

from webcrawl.web.schedule import HOUR, next_interval

DAY = 24 * HOUR
SPAN = 180 * DAY
PAGES = 1000
MEAN_TIME_BETWEEN_CHANGES = {6 * HOUR: 0.05, DAY: 0.10, 7 * DAY: 0.20, 30 * DAY: 0.25, 365 * DAY: 0.40}


def changes_of_each_page(seed: int) -> list[list[float]]:
    chance = random.Random(seed)
    means = chance.choices(list(MEAN_TIME_BETWEEN_CHANGES), list(MEAN_TIME_BETWEEN_CHANGES.values()), k=PAGES)
    return [
        list(takewhile(lambda at: at < SPAN, accumulate(iter(lambda m=mean: chance.expovariate(1 / m), None))))
        for mean in means
    ]


def adaptive(changes: list[float]) -> tuple[int, int]:
    """Requests made and changes caught, with cron running each hour. Changes between two looks count as one."""
    last, interval, requests, caught = 0.0, next_interval(None, 0, changed=True), 0, 0
    while (now := -(-(last + interval) // HOUR) * HOUR) < SPAN:
        changed = bisect_right(changes, now) > bisect_right(changes, last)
        last, interval = now, next_interval(interval, now - last, changed=changed)
        requests, caught = requests + 1, caught + changed
    return requests, caught


def compare(seed: int = 1) -> tuple[int, float, float]:
    """The requests spent, and the shares caught by the schedule and by asking for every page equally often."""
    pages = changes_of_each_page(seed)
    requests, caught = map(sum, zip(*map(adaptive, pages), strict=True))
    period = SPAN / -(-requests // PAGES)  # rounded in favour of the uniform schedule
    uniform = sum(len({at // period for at in changes}) for changes in pages)
    total = sum(map(len, pages))
    return requests, caught / total, uniform / total


def recrawl() -> bool:
    requests, share, uniform = compare()
    print(f"{PAGES:,} pages, 180 days, {requests:,} requests: {share:.1%} of changes caught, uniformly {uniform:.1%}")
    return share > uniform
