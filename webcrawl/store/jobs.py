"""Pending URLs as jobs, each with what the store already has of it."""

import json
import time
from collections.abc import Collection
from typing import NamedTuple

from webcrawl import __version__
from webcrawl.items import Job
from webcrawl.store.database import Store
from webcrawl.store.runs import Run

_JOBS = """
    SELECT id, url, host, variant, depth, start, asset, referrer, request, etag, modified, hops,
           digest NOT NULL AND (:rereads OR read_by IS NOT :version AND rendered IS NULL),
           NOT coalesce(:only_due AND (digest NOT NULL OR url_id AND redirect) AND status < 400
                        AND checked < :started AND :now < checked + interval, 0),
           destination, policy, initiator
    FROM urls {index} LEFT JOIN pages ON url_id = id AND recipe = :reading_mark AND NOT gone
    WHERE state = 1 AND {which}"""
_OF_HOST = _JOBS.format(
    index="INDEXED BY pending",
    which="""host = :host AND request IS NULL AND id NOT IN (SELECT value FROM json_each(:without))
             ORDER BY status IS 503, depth, id LIMIT :most""",
)
_BY_ID = _JOBS.format(index="", which="id = :id")
_REQUESTED = _JOBS.format(index="INDEXED BY pending", which="request NOT NULL ORDER BY id")


class Refresh(NamedTuple):
    """What a run does about the pages that an earlier one fetched."""

    only_due: bool = False
    rereads: bool = False


class PendingJobs:
    """A job stays pending until its visit is recorded."""

    def __init__(self, store: Store, run: Run, refresh: Refresh) -> None:
        self._db = store.db
        self._of_run = dict(refresh._asdict(), reading_mark=run.reading_mark, started=run.started, version=__version__)

    def of_host(self, host: str, limit: int, without: Collection[int]) -> list[Job]:
        """The host's plain links, shallowest first, `without` those of some ids.

        Those that answered 503 last time come last, or a row of them would have the host given up in every run.
        """
        return self._select(_OF_HOST, host=host, most=limit, without=json.dumps(list(without)))

    def requested(self) -> list[Job]:
        """Those that have a request of the spider's own."""
        return self._select(_REQUESTED)

    def with_id(self, url_id: int) -> list[Job]:
        return self._select(_BY_ID, id=url_id)

    def _select(self, query: str, **which: object) -> list[Job]:
        return [Job(*row) for row in self._db.execute(query, {**self._of_run, "now": time.time(), **which})]
