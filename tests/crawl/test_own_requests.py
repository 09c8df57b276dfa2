"""Requests behave as Scrapy's documentation says."""

import signal
from itertools import pairwise

from tests.support.commands import wait_until
from tests.support.sites import Answer, html, linking, moved, text, tree

PATHS = """
    import scrapy

    class Mine(scrapy.Spider):
        name = "mine"

        def parse(self, response):
            yield {"url": response.url}
            yield from response.follow_all(css="a")
"""


def test_priority_dont_filter_and_any_object_in_meta(serve, project):
    project.add("""
        import scrapy

        class Mine(scrapy.Spider):
            name = "mine"

            def parse(self, response):
                for path, priority in (("/low", -1), ("/high", 9), ("/high", 5), ("/middle", 2)):
                    meta = {"shout": lambda words: words.upper()}
                    yield response.follow(path, self.read, priority=priority, meta=meta, dont_filter=priority == 5)

            def read(self, response):
                yield {"said": response.meta["shout"](response.text)}
    """, CONCURRENT_REQUESTS=1)  # fmt: skip
    site = serve({"*": lambda asked: text(asked.target)})
    assert project.crawl(site.url).column("said") == ["/HIGH", "/HIGH", "/MIDDLE", "/LOW"]


def test_redirects_meta_refresh_statuses_and_errbacks(serve, project):
    project.add("""
        import scrapy

        class Mine(scrapy.Spider):
            name = "mine"
            allowed_domains = ["127.0.0.1"]

            def parse(self, response):
                yield from response.follow_all(css="a", callback=self.read, errback=self.missed)
                yield response.follow("/teapot", self.read, meta={"handle_httpstatus_list": [418]})

            def read(self, response):
                yield {"url": response.url, "saw": [response.status, response.meta.get("redirect_reasons")]}

            def missed(self, failure):
                yield {"url": failure.request.url, "saw": failure.type.__name__}
    """)
    other = serve({}, host="127.0.0.2")
    site = serve({
        "/": linking("/old", "/missing", other.url),
        "/old": moved("/refreshing", 301),
        "/refreshing": html("", '<meta http-equiv=refresh content="0; url=/new">'),
        "/new": html(),
        "/teapot": Answer(status=418),
    })  # fmt: skip
    result = project.crawl(site.url)
    seen = {item["url"].removeprefix(site.url): item["saw"] for item in result.items}
    assert seen == {"/new": [200, [301, "meta refresh"]], "/missing": "HttpError", "/teapot": [418, None]}
    assert (result.code, other.log) == (0, [])


def test_requests_that_fill_one_object_are_resumed_together(serve, project):
    project.add("""
        import scrapy

        class Mine(scrapy.Spider):
            name = "mine"

            def parse(self, response):
                yield from response.follow_all(css="a", callback=self.part, cb_kwargs={"parts": []})

            def part(self, response, parts):
                parts.append(response.text)
                if len(parts) == 6:
                    yield {"whole": "".join(sorted(parts))}
    """)
    site = serve({"/": linking(*"abcdef"), "*": lambda asked: Answer(asked.target[1:], pause=0.2)})
    process = project.start(site.url, concurrency=1)
    wait_until(lambda: len(site.targets) > 4)
    process.send_signal(signal.SIGKILL)
    process.wait()
    assert project.crawl(site.url).items == [{"whole": "abcdef"}]


def test_the_http_cache_answers_a_second_crawl(serve, project):
    project.add(PATHS, HTTPCACHE_ENABLED=True)
    site = serve(tree(3))
    first, asked = sorted(project.crawl(site.url).column("url")), len(site.log)
    assert (sorted(project.crawl(site.url).column("url")), len(site.log)) == (first, asked)
    assert len(first) >= 3


def test_autothrottle_is_never_faster_than_crawl_delay(serve, project):
    project.add(PATHS, AUTOTHROTTLE_ENABLED=True, AUTOTHROTTLE_START_DELAY=0, AUTOTHROTTLE_TARGET_CONCURRENCY=50)
    site = serve(tree(4) | {"/robots.txt": text("User-agent: *\nCrawl-delay: 0.4")})
    assert project.crawl(site.url).code == 0
    times = [asked.at for asked in site.log[1:]]
    assert sum(later - earlier for earlier, later in pairwise(times)) > 0.3 * (len(times) - 1) > 0


def test_closespider_ends_with_status_4_and_the_next_run_goes_on(serve, project):
    project.add(PATHS)
    site = serve(tree(30))
    cut = project.crawl(site.url + "/", "-s", "CLOSESPIDER_PAGECOUNT=3", concurrency=1)
    assert (cut.code, "closespider_pagecount" in cut.stderr) == (4, True)
    rest = project.crawl(site.url + "/")
    assert (rest.code, len(set(rest.column("url")))) == (0, 30)
    assert site.targets.count("/p1") == 1


def test_a_setting_that_is_overruled_is_named_once(serve, project):
    project.add(PATHS, JOBDIR="job", ROBOTSTXT_PARSER="scrapy.robotstxt.PythonRobotParser")
    said = project.crawl(serve(tree(3)).url).stderr
    assert (said.count("JOBDIR"), said.count("ROBOTSTXT_PARSER")) == (1, 1)


def test_arguments_of_any_name_reach_the_spider(serve, project):
    project.add("""
        import scrapy

        class Mine(scrapy.Spider):
            name = "mine"

            def __init__(self, scope, **arguments):
                super().__init__(**arguments)
                self.wanted = scope

            def parse(self, response):
                yield {"scope": self.wanted, "colour": self.colour}
    """)
    assert project.crawl(serve(tree(1)).url, scope="novels", colour="red").items == [
        {"scope": "novels", "colour": "red"}
    ]
