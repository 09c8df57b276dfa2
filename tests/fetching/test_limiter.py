import asyncio

import pytest

from webcrawl.fetching import limiter
from webcrawl.fetching.failures import FetchError
from webcrawl.fetching.limiter import HostLimiter
from webcrawl.web.pacing import HostAnswer, PaceSettings


async def asking(limits, hosts):
    """A task for each, which has had its chance of a turn."""
    tasks = [asyncio.ensure_future(limits.enter(host)) for host in hosts]
    await asyncio.sleep(0)
    return tasks


async def granted(tasks):
    await asyncio.sleep(0)
    return [task.done() for task in tasks]


def test_as_many_go_at_once_as_have_left():
    async def scenario():
        limits = HostLimiter(PaceSettings(0, 0, 3))
        tasks = await asking(limits, "h" * 7)
        for task in tasks[:3]:
            limits.leave(task.result(), HostAnswer())
        return await granted(tasks)

    assert asyncio.run(scenario()) == [True] * 6 + [False]


@pytest.mark.parametrize("has_turn", [False, True])
def test_a_request_that_is_cancelled_keeps_no_place(has_turn):
    async def scenario():
        limits = HostLimiter(PaceSettings(0, 0, 1))
        first, cancelled, last = await asking(limits, "hhh")
        if not has_turn:
            cancelled.cancel()
        limits.leave(first.result(), HostAnswer())
        cancelled.cancel()
        return (await asyncio.wait_for(last, 60)).host, cancelled.cancelled()

    assert asyncio.run(scenario()) == ("h", True)


def test_hosts_take_turns_at_the_last_connection(monkeypatch):
    async def scenario():
        limits = HostLimiter(PaceSettings(0, 0, 1))
        tasks = await asking(limits, "aabc")
        limits.leave(tasks[0].result(), HostAnswer())
        return await granted(tasks)

    monkeypatch.setattr(limiter, "MOST_CONNECTIONS", 1)
    assert asyncio.run(scenario()) == [True, False, True, False]


def test_all_that_wait_for_a_host_hear_that_it_is_given_up():
    async def scenario():
        limits = HostLimiter(PaceSettings(0, 0, 1))
        first, *waiting = await asking(limits, "hhh")
        limits.leave(first.result(), HostAnswer(refused=True, retry_after=10**6))
        return await asyncio.gather(*waiting, return_exceptions=True)

    assert list(map(type, asyncio.run(scenario()))) == [FetchError] * 2
