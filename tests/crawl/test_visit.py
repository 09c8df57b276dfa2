"""A visit, from the scheduler to the store."""

import copy
from types import SimpleNamespace

import pytest
from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from tests.support.sites import Answer, html, linking
from webcrawl.crawl.open_visits import OpenVisits
from webcrawl.crawl.requests import without_state
from webcrawl.crawl.visit import Stage, Visit, visit_of
from webcrawl.fetching.failures import StoppedError
from webcrawl.reading.result import Reading
from webcrawl.store.jobs import Job
from webcrawl.web.known_secrets import KnownSecrets
from webcrawl.web.links import Follow, Link

URL = "http://site.example/"


@pytest.fixture
def begun():
    """A visit that is downloading, and the set of requests that the engine still has."""
    downloader = SimpleNamespace(active=set(), get_slot_key=lambda _: "site")
    engine = SimpleNamespace(downloader=downloader, scraper=SimpleNamespace(slot=None))
    visits, visit = OpenVisits(SimpleNamespace(engine=engine), KnownSecrets()), Visit(job=Job(1, URL, "site.example"))
    visits.begin(request := visit.attach(Request(URL)), visit)
    downloader.active.add(request)
    return visits, visit, request, downloader.active


def test_a_visit_lasts_through_a_retry_and_ends_once_the_engine_is_done(begun):
    visits, visit, request, active = begun
    retry = request.copy()
    assert visits.is_retry(retry)
    visits.wait_for_retry(retry)
    active.clear()
    assert (list(visits.take_ended()), visits.downloading["site"]) == ([], 0)
    visits.begin(retry, visit)
    visits.answer(retry, Response(URL, 404))
    assert (visit.stage, visits.is_retry(retry.copy())) == (Stage.READING, False)
    assert (list(visits.take_ended()), visit.outcome, len(visits), visits.of(retry)) == ([visit], "failed", 0, None)


@pytest.mark.parametrize(
    ("error", "outcome", "is_abandoned"),
    [(IgnoreRequest(), "skipped", False), (KeyError(), "failed", False), (StoppedError(), "skipped", True)],
)
def test_an_error_decides_the_outcome(begun, error, outcome, is_abandoned):
    visits, visit, request, _ = begun
    visits.fail(request, error)
    assert (visit.outcome, visit.is_abandoned) == (outcome, is_abandoned)


def test_a_request_that_never_reaches_the_scheduler_is_an_edge_that_is_not_followed(begun):
    visits, visit, request, active = begun
    visits.answer(request, Response(URL))
    for each in (kept := Request(f"{URL}kept"), Request(f"{URL}dropped")):
        visits.announce(each, request)
    assert visits.take_source(kept) == (visit, Follow.PAGE)
    active.clear()
    (ended,) = visits.take_ended()
    assert [(link.url, link.follow) for link in ended.links] == [(f"{URL}dropped", Follow.NO)]


def test_a_request_takes_the_place_of_the_plain_link_to_its_url():
    visit = Visit(job=Job(1, URL, ""), reading=Reading(links=[Link(f"{URL}a", text="A"), Link(f"{URL}b")]))
    visit.requests += [Link(f"{URL}a", request="first"), Link(f"{URL}a", request="second")]
    assert [(link.text, link.request) for link in visit.links] == [("A", "first"), ("", None)]


def test_copying_a_pages_meta_neither_copies_nor_passes_on_its_visit(begun):
    _, visit, request, _ = begun
    following = Request(f"{URL}next", meta=copy.deepcopy(request.meta))
    assert (visit_of(following), visit_of(without_state(following))) == (visit, None)


ERRBACKS = """
    import asyncio, scrapy

    class Strict:
        def process_response(self, request, response):
            if response.url.endswith("/refused"):
                raise ValueError("not this one")
            return response

    class Mine(scrapy.Spider):
        name = "mine"
        def parse(self, response):
            yield from response.follow_all(css="a", callback=self.finish_crawl, errback=self.instead)
        def finish_crawl(self, response):
            yield {"url": response.url, "errback": getattr(response.request.errback, "__name__", None)}
        async def instead(self, failure):
            await asyncio.sleep(0.5 if failure.request.url.endswith("/cut") else 0)
            yield scrapy.Request(failure.request.url + "-again", self.finish_crawl)
"""


def test_errbacks_that_overlap_are_each_the_source_of_their_own_requests(serve, project):
    project.add(ERRBACKS, DOWNLOADER_MIDDLEWARES={"my_crawls.spiders.mine.Strict": 900}, RETRY_ENABLED=False)
    cut = Answer("x", headers={"Content-Length": "9", "Connection": "close"})
    site = serve({"/": linking("/cut", "/refused", "/fine"), "/cut": cut, "*": Answer(html("x"), pause=0.2)})
    result = project.crawl(site.url)
    edges = {(row["source"], row["target"]) for row in result.table("links.csv") if row["target"].endswith("-again")}
    assert edges == {(site.url + path, f"{site.url}{path}-again") for path in ("/cut", "/refused")}
    assert (result.code, "ValueError: not this one" in result.stderr) == (4, True)
    assert result.item("/fine")["errback"] == "instead"
