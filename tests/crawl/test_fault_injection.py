"""Whatever goes wrong, the output equals the truth or the status is not 0, and nothing stored is lost.

Each seed gives a site, a spider, a fault and its place. WEBCRAWL_FAULT_SEEDS=1000:4000 runs other seeds.
"""

import os
import random
from pathlib import Path

import pytest
import scrapy

from tests.support.catalogue import HITS
from tests.support.faults import PARSE_LIMIT, Fault, KnownSite, spoilers, spoilers_of_updates
from webcrawl.api import crawl
from webcrawl.crawl.reading_pool import ReadingPool
from webcrawl.fetching import body
from webcrawl.middlewares import second_look
from webcrawl.pool.readers import Readers
from webcrawl.store import pages
from webcrawl.store.database import Store

SEEDS = range(*map(int, os.environ.get("WEBCRAWL_FAULT_SEEDS", "0:56").split(":")))
JOBS = ("follow", "mirror", "check", "scrape", "listing", "search", "ordinary")


class Ordinary(scrapy.Spider):
    name = "ordinary"

    def parse(self, response):
        yield from ({"value": text} for text in response.css("b::text").getall())
        yield from response.follow_all(css="a")


class Job:
    """One spider on a known site: how to run it, what it gave, and what it should have given."""

    def __init__(self, name, known, out):
        self.name, self.known, self.out = name, known, out

    def run(self):
        whole_site = {"start": self.known.url, "sitemap": True}
        spider, options = {
            "follow": ("follow", whole_site),
            "mirror": ("mirror", whole_site | {"prune": True}),
            "check": ("check", whole_site),
            "scrape": ("scrape", whole_site | {"css": "b", "depth": 99}),
            "listing": ("scrape", {"start": f"{self.known.url}/list1", "css": "b", "paginate": True}),
            "search": ("search", {"start": f"{self.known.url}/form", "query": "otter"}),
            "ordinary": (Ordinary, {"start": f"{self.known.url}/"}),
        }[self.name]
        return crawl(spider, out=self.out, delay=0, delay_factor=0, concurrency=1, **options)

    @property
    def paths(self):
        """Those whose content the spider is to get."""
        special = {"listing": ["/list1", "/list2", "/list3"], "search": [], "ordinary": self.known.linked}
        return special.get(self.name, self.known.linked + self.known.unlinked)

    def truth(self):
        if self.name == "search":
            return {f"{self.known.url}/doc/{number}" for number in HITS["otter"]}
        if self.name == "listing":
            return {row for path in self.paths for row in self.known.rows(path)}
        return {self.known.url + path if self.name == "check" else self.known.mark(path) for path in self.paths}

    def output(self, result):
        if self.name == "mirror":
            return {page.partition("<title>")[2].partition("<")[0] for page in self.files()}
        field = {"follow": "title", "check": "url", "search": "url"}.get(self.name, "value")
        return {item[field] for item in result.items if item.get("outcome", "fetched") == "fetched"}

    def files(self):
        return [file.read_text() for file in Path(self.out, "site").rglob("*") if file.is_file()]

    def lost(self):
        """The live pages of which the store, or the copy, has no edition any more, or which count as removed."""
        with Store(self.out) as store:
            gone = {url for (url,) in store.db.execute("SELECT url FROM urls WHERE gone")}
            kept = [page.body.decode() for each in self._stored(store) if (page := pages.read(store, each))]
        if self.name in ("follow", "mirror"):
            kept = self.files() if self.name == "mirror" else kept
            gone |= {self.known.url + path for path in self.paths if f"content of {path} in" not in "".join(kept)}
        return gone & {self.known.url + path for path in self.paths}

    def _stored(self, store):
        return filter(None, (pages.by_url(store, self.known.url + path) for path in self.paths))


def kill_a_reader(monkeypatch, place):
    """Gives a list that is filled once a reader has died with the `place`th page in its hands."""
    assign, seen, killed = Readers._assign, set(), []

    def assign_and_kill(readers, task):
        seen.add(task.answer)
        assign(readers, task)
        if len(seen) > place and not killed:
            killed.extend(each.process.kill() for each in readers._readers if task in each.tasks)

    monkeypatch.setattr(Readers, "_assign", assign_and_kill)
    monkeypatch.setattr(f"{ReadingPool.__module__}._chosen_readers", lambda _: 1)
    return killed


@pytest.mark.parametrize("seed", SEEDS)
def test_a_fault_never_passes_for_a_complete_run(seed, serve, tmp_path, monkeypatch, record_property):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(second_look, "PAUSE", 0)
    monkeypatch.setattr(body, "MAX_PARSE_SIZE", PARSE_LIMIT)
    chance, site = random.Random(seed), serve({}, etags=seed % 3 == 0)
    known, is_update = KnownSite(chance), seed % 2 == 1
    known.url, job = site.url, Job(JOBS[seed % len(JOBS)], known, tmp_path / "out")
    if is_update:
        site.routes = known.routes()
        clean = job.run()
        assert (clean.status, job.output(clean)) == (0, job.truth())
        known.edit(chance)

    faults = spoilers(chance, job.name) | (spoilers_of_updates(chance) if is_update and job.name in JOBS[:5] else {})
    name = "killed reader" if job.name in JOBS[:5] and chance.random() < 0.04 else chance.choice(sorted(faults))
    place = chance.randrange(len(job.paths) or 4)
    with monkeypatch.context() as patched:
        if name == "killed reader":
            site.routes, killed = known.routes(), kill_a_reader(patched, place)
            result = job.run()
            assert result.status == 0 and (killed or site.etags)  # an unchanged page may not be read at all
        else:
            fault = Fault(known.routes(), faults[name][0], place, **faults[name][1])
            site.routes = fault.routes()
            result = job.run()
            assert fault.has_struck or result.status == 0
    record_property("case", f"{job.name}, {name}, status {result.status:d}")

    assert result.status != 0 or job.output(result) == job.truth(), (job.name, name)
    assert not is_update or not job.lost(), (job.name, name)
    if result.status:
        site.routes = known.routes()
        healed = job.run()
        assert (healed.status, job.output(healed)) == (0, job.truth()), (job.name, name)
