"""The steps of Scrapy's that built-in spiders skip are skipped only where nobody could tell."""

import re
import subprocess
import sys

import certifi
import pytest

from tests.support.sites import Answer, html, image, linking, moved, tree

SITE = {
    **tree(5),
    "/": html("<h1>Home</h1>" + linking("/p1", "/p2", "/old", "/gone") + "<img src=/a.png>"),
    "/old": moved("/p4"),
    "/a.png": image(3),
    "/sitemap.xml": Answer(b"\x1f\x8b damaged", "application/gzip"),
}
STOCK = (
    *("-s", 'EXTENSIONS={"webcrawl.extensions.direct_callbacks.DirectCallbacksExtension": null}'),
    *("-s", "DOWNLOADER=scrapy.core.downloader.Downloader"),
    *("-s", "STATS_CLASS=scrapy.statscollectors.MemoryStatsCollector"),
)


def counts(log):
    return dict(re.findall(r"'((?:item|response|downloader|spider_exceptions|scheduler)[\w/]*)(?<!bytes)': (\d+)", log))


@pytest.mark.parametrize(("spider", "options"), [("mirror", {}), ("check", {}), ("scrape", {"css": "h1", "depth": 9})])
def test_items_and_stats_are_those_of_the_long_way(run, serve, spider, options):
    site = serve(SITE)
    short, long = (
        run(*run.words(spider, site.url, out, sitemap="yes", concurrency=1, **options), "-L", "INFO", *more)
        for out, more in (("short", ()), ("long", STOCK))
    )
    assert counts(short.stderr)["spider_exceptions/count"] == "1"
    assert (short.code, short.items) == (long.code, long.items)
    assert counts(short.stderr) == counts(long.stderr)


WATCHERS = """
    from scrapy import signals
    from scrapy.logformatter import LogFormatter

    class Middleware:
        def process_spider_input(self, response):
            print(response.url)

    class Pipeline:
        def process_item(self, item):
            print(item["url"])
            return item

    class Formatter(LogFormatter):
        def scraped(self, item, response, spider):
            print(item["url"])

    class Rerouting:
        def process_request(self, request):
            request.callback = lambda response: print(response.url)

    class Listener:
        @classmethod
        def from_crawler(cls, crawler):
            listener = cls()
            crawler.signals.connect(listener.hear, getattr(signals, crawler.settings["SIGNAL"]))
            return listener

        def hear(self, item=None, request=None):
            print(request.url if request else item["url"])
"""


@pytest.mark.parametrize(
    "settings",
    [
        {"SPIDER_MIDDLEWARES": {"my_crawls.spiders.mine.Middleware": 500}},
        {"LOG_FORMATTER": "my_crawls.spiders.mine.Formatter"},
        {"ITEM_PIPELINES": {"my_crawls.spiders.mine.Pipeline": 500}},
        *(
            {"EXTENSIONS": {"my_crawls.spiders.mine.Listener": 500}, "SIGNAL": signal}
            for signal in ("item_scraped", "request_reached_downloader", "request_left_downloader")
        ),
    ],
)
def test_a_projects_component_sees_every_page_of_a_crawl_with_no_feed(serve, project, settings):
    project.add(WATCHERS, **settings)
    site = serve(tree(3))
    result = project.scrapy("crawl", "follow", "-a", f"start={site.url}", "-a", "delay=0", "-a", "robots=ignore")
    assert sorted(result.stdout.split()) == [site.url + path for path in ("/", "/p1", "/p2")]


def test_a_callback_that_a_downloader_middleware_sets_is_called(serve, project):
    project.add(WATCHERS, DOWNLOADER_MIDDLEWARES={"my_crawls.spiders.mine.Rerouting": 500})
    site = serve(tree(3))
    assert project.crawl(site.url, spider="follow", robots="ignore").stdout.split() == [f"{site.url}/"]


INTERRUPTS_THE_CLOSE = """
    import os, signal
    from webcrawl.fetching.signals import outputs_wanted

    def interrupt(store):
        os.kill(os.getpid(), signal.SIGINT)

    class Interrupter:
        @classmethod
        def from_crawler(cls, crawler):
            crawler.signals.connect(interrupt, outputs_wanted)
            return cls()
"""


def test_ctrl_c_while_a_reader_makes_the_report_loses_neither_it_nor_the_status(serve, project):
    project.add(INTERRUPTS_THE_CLOSE, EXTENSIONS={"my_crawls.spiders.mine.Interrupter": 500}, WEBCRAWL_READERS=1)
    result = project.crawl(serve({"/": linking("/gone")}).url, spider="check")
    assert (result.code, (result.out / "report.html").is_file()) == (3, True)


def test_items_that_nothing_takes_are_still_counted(run, serve):
    assert counts(run("follow", serve(tree(3)).url, "--delay", 0, "-L", "INFO").stderr)["item_scraped_count"] == "3"


AFTER_IMPORTING = """
import os, threading
from webcrawl.fetching.http.importing import import_aiohttp

import_aiohttp()
for thread in threading.enumerate()[1:]:
    thread.join()
import aiohttp.connector, ssl
usual = ssl.create_default_context().get_ca_certs()
print(os.environ.get("SSL_CERT_FILE"), bool(usual) and aiohttp.connector._SSL_CONTEXT_VERIFIED.get_ca_certs() == usual)
"""


def test_other_users_of_aiohttp_keep_the_usual_authorities(run):
    env = run.env | {"SSL_CERT_FILE": certifi.where()}
    said = subprocess.run([sys.executable, "-c", AFTER_IMPORTING], env=env, capture_output=True, text=True, check=True)
    assert said.stdout.split() == [certifi.where(), "True"]
