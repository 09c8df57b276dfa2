"""A run on a real store, whose visits the test makes up."""

from contextlib import ExitStack, contextmanager
from urllib.parse import urljoin

from scrapy.settings import Settings

from webcrawl.crawl import open_run as opening
from webcrawl.crawl.plan import Plan
from webcrawl.crawl.visit import Download, Visit
from webcrawl.options.starts import Starts
from webcrawl.options.table import Options
from webcrawl.reading.result import Reading
from webcrawl.store import runs
from webcrawl.store.bodies import digest_of
from webcrawl.web.links import Link

HOST = "site.example"
HOME = f"http://{HOST}/"


@contextmanager
def open_run(folder, *, ends=False, **given):
    options = Options.read({"start": HOME, **given})
    plan = Plan("test", options, Starts.read(options))
    with ExitStack() as cleanup:
        run = opening.open_run(folder, plan, plan.rules(), Settings(), cleanup)
        yield run
        if ends:
            run.store.db.execute("UPDATE runs SET state = ?", (runs.State.COMPLETE,))
            run.store.commit()


def pending(run):
    return run.frontier.jobs.of_host(HOST, 1000, without=())


def take(run, url):
    (job,) = (job for job in pending(run) if job.url == url)
    return job


def fetched(job, *links, body=None):
    body = body or job.url.encode()
    download = Download(200, content_type="text/html", size=len(body), body=body, digest=digest_of(body))
    return Visit(job=job, download=download, reading=Reading(links=[Link(urljoin(HOME, each)) for each in links]))
