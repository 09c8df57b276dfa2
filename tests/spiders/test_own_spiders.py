import signal

import pytest
from scrapy.spiderloader import get_spider_loader

from tests.support.commands import wait_until
from tests.support.sites import Answer, html, linking, moved, text, tree
from webcrawl.launch.project import own_settings


def test_genspider_writes_a_spider_that_works(serve, run, project):
    site = serve(tree(3))
    assert run("genspider", "mine", f'{site.url}/?q="\\', module="scrapy", cwd=project.folder).code == 0
    assert set(project.crawl(None).column("heading")) == {"page 0", "page 1", "page 2"}
    assert run("mine", "--depth", 0, "--css", "h1", cwd=project.folder).stdout == "page 0\n"
    assert run("genspider", "mine", site.url, module="scrapy", cwd=project.folder).code == 1
    assert run("init", project.folder).code == 1


def test_a_declarative_spider_with_its_hook(serve, project):
    project.add("""
        from webcrawl.api import Between
        from webcrawl.api import Css
        from webcrawl.api import ScrapeSpider

        class Books(ScrapeSpider):
            name = "mine"
            follow = [r"/list"]
            pages = [r"/book/"]
            fields = {"title": Css("h1"), "price": Between("$", ".")}
            dearest = "100"

            def refine(self, item, response):
                return {**item, "price": int(item["price"])} if int(item["price"]) <= int(self.dearest) else None
    """)
    books = {f"/book/{n}": html(f"<h1>Book {n}</h1>${n}.") for n in (1, 2, 3)}
    site = serve({"/": linking("/list", "/about"), "/list": "<h1>All</h1>" + linking(*books)} | books)
    result = project.crawl(site.url, dearest=2)
    assert [(item["title"], item["price"]) for item in result.items] == [("Book 1", 1), ("Book 2", 2)]
    assert "/about" not in site.targets


ORDINARY = """
    from dataclasses import dataclass
    import scrapy
    from scrapy.exceptions import DropItem

    @dataclass
    class Heading:
        url: str
        text: str

    class Shout:
        def process_item(self, item):
            if item.text == "page 1":
                raise DropItem("unwanted", log_level="DEBUG")
            return Heading(item.url, item.text.upper())

    class Mine(scrapy.Spider):
        name = "mine"
        allowed_domains = ["127.0.0.1"]
        custom_settings = {{"ITEM_PIPELINES": {{Shout: 100}}}}

        def parse(self, response):
            carrying = {{"carried": {}}}
            yield from response.follow_all(css="a", callback=self.read, errback=self.missed, cb_kwargs=carrying)

        def read(self, response, carried):
            yield Heading(response.url, response.css("h1::text").get() + carried[0])
            yield from self.parse(response)

        def missed(self, failure):
            yield Heading(failure.request.url, "missed")
"""


def test_an_ordinary_spider_is_polite_and_keeps_its_own_ways(serve, project):
    project.add(ORDINARY.format('[""]'))
    other = serve({"*": html()}, host="127.0.0.2")
    routes = {"/p2": moved("/new"), "/new": "<h1>new</h1>" + linking("/gone", "/private", other.url)}
    site = serve(tree(3) | routes | {"/robots.txt": text("User-agent: *\nDisallow: /private")})
    result = project.crawl(site.url)
    found = {item["url"].removeprefix(site.url): item["text"] for item in result.items}
    assert (result.code, found) == (0, {"/": "PAGE 0", "/new": "NEW", "/gone": "MISSED", "/private": "MISSED"}), (
        result.stderr
    )
    assert ("/private" in site.targets, other.log) == (False, [])
    assert {"source": f"{site.url}/p2", "target": f"{site.url}/new", "kind": "redirect", "text": ""} in result.table(
        "links.csv"
    )


@pytest.mark.parametrize("carried", ['[""]', '("", object())'], ids=["stored", "held in memory"])
def test_an_ordinary_spider_resumes(serve, project, carried):
    project.add(ORDINARY.format(carried))
    site = serve(tree(150, pause=0.02))
    crawling = project.start(site.url)
    wait_until(lambda: len(site.log) > 80)
    crawling.send_signal(signal.SIGKILL)
    crawling.wait()
    result = project.crawl(site.url)
    assert sorted(result.column("text")) == sorted(f"PAGE {n}" for n in range(150) if n != 1)


def test_a_callback_that_fails_costs_its_page_and_is_no_success(serve, project):
    project.add(ORDINARY.format('[""]'))
    result = project.crawl(serve(tree(3) | {"/p1": Answer("<meta", "text/html")}).url)
    assert (result.code, sorted(result.column("text"))) == (4, ["PAGE 0", "PAGE 2"])
    assert "TypeError" in result.stderr


def test_the_shell_fetches_and_leaves_no_folder(serve, run, project):
    code = "response.css('h1::text').get()"
    assert run("shell", serve(tree(1)).url, "-c", code, module="scrapy", cwd=project.folder).stdout == "page 0\n"
    assert not (project.folder / "crawls").exists()


def test_every_shipped_site_spider_makes_a_plan():
    loader = get_spider_loader(own_settings())
    spiders = [spider for spider in map(loader.load, loader.list()) if ".sites." in spider.__module__]
    assert len(spiders) >= 2
    for spider in spiders:
        assert len(spider().make_plan().columns) > 1


def test_a_failing_hook_does_not_lift_max_pages(serve, project):
    project.add("""
        from webcrawl.api import Css
        from webcrawl.api import ScrapeSpider

        class Mine(ScrapeSpider):
            name = "mine"
            follow = pages = ["."]
            fields = {"title": Css("h1")}

            def refine(self, item, response):
                return item["nope"]
    """)
    site = serve(tree(30))
    result = project.crawl(site.url, max_pages=3)
    assert len([asked for asked in site.log if asked.target != "/robots.txt"]) == 3
    assert f"on the start page {site.url}/, the spider failed: KeyError" in result.stderr


def test_an_unknown_template_is_bad_usage(run, project):
    assert run("genspider", "-t", "nope", "mine", "127.0.0.1", module="scrapy", cwd=project.folder).code == 2
