"""Jobs on their way to workers, and visits on their way back."""

import json
from collections.abc import Collection, Iterable
from dataclasses import fields
from operator import attrgetter
from typing import Any

from webcrawl.distributed.connection import NOW
from webcrawl.distributed.registry import KEY_LIFE
from webcrawl.items import Job

LEASE = 10  # seconds; a worker renews its leases for as long as it lives
MOST_IN_TRANSIT = 32 * 2**20
_MOST_RECEIVED = 8 * 2**20  # at once

_values_of = attrgetter(*(each.name for each in fields(Job)))
_KEYS = ("jobs", "waiting", "leases", "tries", "chunks", "transit")
_NAMES = f"local {', '.join(_KEYS)} = unpack(KEYS)\n" + NOW
_SCRIPTS = {
    "push": """
        for n = 1, #ARGV, 2 do
            redis.call('HSET', jobs, ARGV[n], ARGV[n + 1])
            redis.call('ZADD', waiting, now, ARGV[n])
        end""",
    "lease": f"""
        local leased, ids = {{}}, redis.call('ZPOPMIN', waiting, ARGV[1])
        for n = 1, #ids, 2 do
            redis.call('ZADD', leases, now + {LEASE}, ids[n])
            table.insert(leased, {{redis.call('HGET', jobs, ids[n]), redis.call('HINCRBY', tries, ids[n], 1)}})
        end
        return leased""",
    "renew": f"for _, id in ipairs(ARGV) do redis.call('ZADD', leases, 'XX', now + {LEASE}, id) end",
    "release": """
        for _, id in ipairs(ARGV) do
            if redis.call('ZREM', leases, id) == 1 then
                redis.call('ZADD', waiting, 0, id)
                redis.call('HINCRBY', tries, id, -1)
            end
        end""",
    "finish": """
        for _, id in ipairs(ARGV) do
            redis.call('HDEL', jobs, id); redis.call('HDEL', tries, id)
            redis.call('ZREM', waiting, id); redis.call('ZREM', leases, id)
        end""",
    "send": f"""
        if redis.call('EXISTS', jobs) == 0 then return 1 end
        if tonumber(redis.call('GET', transit) or 0) + #ARGV[1] > {MOST_IN_TRANSIT} then return 0 end
        redis.call('INCRBY', transit, #ARGV[1])
        return redis.call('RPUSH', chunks, ARGV[1])""",
    "receive": f"""
        local received, size = {{}}, 0
        while #received < tonumber(ARGV[1]) and size < {_MOST_RECEIVED} do
            local chunk = redis.call('LPOP', chunks)
            if not chunk then break end
            table.insert(received, chunk)
            size = size + #chunk
        end
        if size > 0 then redis.call('DECRBY', transit, size) end
        return {{redis.call('LLEN', chunks), received}}""",
    # While chunks wait, a lease may have lapsed only because its visit is among them.
    "mend": f"""
        for _, key in ipairs(KEYS) do redis.call('EXPIRE', key, {KEY_LIFE}) end
        if redis.call('LLEN', chunks) == 0 then
            for _, id in ipairs(redis.call('ZRANGEBYSCORE', leases, 0, now)) do
                redis.call('ZREM', leases, id)
                redis.call('ZADD', waiting, 0, id)
            end
        end
        return redis.call('HKEYS', jobs)""",
}


class LeasedQueue:
    """A queue from which nothing is lost: a job stays until the collector has its visit.

    It holds only the jobs that are open, as JSON. Everything else that is pending waits in the collector's store.
    """

    def __init__(self, server: Any, key: str) -> None:
        self._keys = [key + name for name in _KEYS]
        self._scripts = {name: server.register_script(_NAMES + script) for name, script in _SCRIPTS.items()}

    def _run(self, script: str, arguments: Iterable[object] = ()) -> Any:
        return self._scripts[script](self._keys, list(arguments))

    def offer(self, jobs: Collection[Job]) -> None:
        if jobs:
            self._run("push", (part for job in jobs for part in (job.id, json.dumps(_values_of(job)))))

    def lease(self, most: int) -> list[tuple[Job, int]]:
        """Jobs, each with the number of times that it has been leased."""
        return [(Job(*json.loads(job)), tries) for job, tries in self._run("lease", [most])]

    def renew(self, job_ids: Iterable[int]) -> None:
        self._run("renew", job_ids)

    def release(self, job_ids: Iterable[int]) -> None:
        self._run("release", job_ids)

    def send(self, chunk: bytes) -> bool:
        """False while there is no room, which is how a slow collector holds its workers back."""
        return bool(self._run("send", [chunk]))

    def receive(self, most: int) -> tuple[list[bytes], bool]:
        """Chunks, and whether there are more."""
        left, chunks = self._run("receive", [most])
        return chunks, bool(left)

    def finish(self, job_ids: Collection[int]) -> None:
        if job_ids:
            self._run("finish", job_ids)

    def mend(self, open_jobs: dict[int, Job]) -> None:
        """Hand out again what a dead worker held, and undo whatever a restart of Redis has lost or brought back."""
        present = set(map(int, self._run("mend")))
        self.finish(present - open_jobs.keys())
        self.offer([job for job_id, job in open_jobs.items() if job_id not in present])
