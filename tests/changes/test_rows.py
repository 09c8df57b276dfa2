"""Rows with a key, and a scraper that breaks."""

import csv
import json
import signal

import pytest

from tests.support.catalogue import HITS, Catalogue
from tests.support.sites import Answer, html, linking

FIELDS = 'each = ".card"\n[fields]\nname = {css = "h2"}\ncost = {css = ".price", type = "number"}\n'


def stock(price="price", **costs):
    return html("".join(f"<div class=card><h2>{k}</h2><b class={price}>{v}</b></div>" for k, v in costs.items()))


def news(result):
    return [(row["name"], row["cost"], row["change"]) for row in result.items]


@pytest.fixture
def fields(tmp_path):
    (tmp_path / "f.toml").write_text(FIELDS)
    return tmp_path / "f.toml"


def test_a_row_is_removed_once_and_only_when_it_is_shown_to_be_gone(run, serve, fields):
    site = serve({"/": stock(a=1, b=2), "/2": stock(c=3, d=4)})

    def crawl():
        return run.crawl("scrape", f"{site.url}/ {site.url}/2", fields=fields, key="name", only_changes="yes")

    assert len(crawl().items) == 4
    site.routes |= {"/": stock(a=9), "/2": Answer("no", status=403)}
    assert news(crawl()) == [("a", 9, "changed")]
    site.routes["/2"] = stock(b=2, c=3)  # b has only moved
    assert news(crawl()) == [("d", 4, "removed")]
    assert [json.loads(line)["change"] for line in run("export", "out", "items").stdout.splitlines()] == ["removed"]
    assert news(crawl()) == []


def test_a_key_that_is_unknown_missing_or_not_unique_is_named(run, serve, fields):
    site = serve({"/": stock(a=1, b=1, c="")})
    result = run.crawl("scrape", site.url, fields=fields, key="nam")
    assert (result.code, "did you mean name" in result.stderr, site.log) == (2, True, [])
    result = run.crawl("scrape", site.url, fields=fields, key="cost")
    assert (result.code, len(result.items)) == (3, 3)
    assert "the key cost is missing from 1 row" in result.stderr
    assert "the key cost is not unique" in result.stderr


def test_an_emptied_column_keeps_the_last_good_rows_until_it_is_forced(run, serve, fields, tmp_path):
    site = serve({"/": stock(a=1, b=2)})
    words = ("scrape", site.url, "--fields", fields, "--out", "out", "--delay", 0, "-O", "rows.csv")
    assert run(*words).code == 0
    good = (tmp_path / "rows.csv").read_bytes()
    site.routes["/"] = stock("amount", a=1, b=2, c=3)
    for result in (run(*words), run(*words)):
        assert (result.code, (tmp_path / "rows.csv").read_bytes()) == (3, good)
        assert "the column cost is empty" in result.stderr
        assert "webcrawl suggest out" in result.stderr
    assert [json.loads(line)["cost"] for line in run("export", "out", "items").stdout.splitlines()] == [1, 2]
    assert run(*words, "--force").code == 0
    assert len((tmp_path / "rows.csv").read_text().splitlines()) == 4


def test_a_failed_detail_page_changes_no_row(run, serve, tmp_path):
    (tmp_path / "f.toml").write_text(
        'each = "p"\n[fields]\nname = {css = "a"}\n[detail]\nlink = "a"\n[detail.fields]\ncost = {css = "b"}\n'
    )
    site = serve({"/": html("<p><a href=/a>a</a><p><a href=/b>b</a>"), "/a": html("<b>1</b>"), "/b": html("<b>2</b>")})
    options = {"fields": tmp_path / "f.toml", "key": "name"}
    assert news(run.crawl("scrape", site.url, **options)) == [("a", "1", "added"), ("b", "2", "added")]
    site.routes |= {"/a": html("<b>5</b>"), "/b": Answer("no", status=403)}
    assert news(run.crawl("scrape", site.url, **options, only_changes="yes")) == [("a", "5", "changed")]


def test_a_killed_update_loses_no_news(run, serve, fields):
    names = [f"p{n}" for n in range(12)]
    site = serve({"/": linking(*names), **{f"/{name}": stock(**{name: 1}) for name in names}})
    options = {"fields": fields, "key": "name", "only_changes": "yes", "depth": 1, "concurrency": 1}
    run.crawl("scrape", site.url, **options)
    site.routes |= {f"/{name}": Answer(stock(**{name: 2}), pause=0.1) for name in names}
    for how in (signal.SIGKILL, signal.SIGINT):
        site.log.clear()
        run.interrupt("scrape", site.url, how, lambda: len(site.targets) > 4, **options)
    assert sorted(news(run.crawl("scrape", site.url, **options))) == sorted((name, 2, "changed") for name in names)
    assert run("diff", "out").stdout.count("[-1-]{+2+}") == len(names)


def test_a_search_result_that_only_moves_is_unchanged(run, serve, monkeypatch):
    site, (first, *others) = serve(Catalogue().routes()), HITS["otter"]
    options = {"query": "otter", "key": "url", "only_changes": "yes"}
    assert len(run.crawl("search", site.url, **options).items) == 1 + len(others)
    monkeypatch.setitem(HITS, "otter", others)
    result = run.crawl("search", site.url, **options)
    assert [(row["url"], row["change"]) for row in result.items] == [(f"{site.url}/doc/{first}", "removed")]


SPIDER = """
    import scrapy

    class Stock(scrapy.Item):
        name, change = scrapy.Field(), scrapy.Field()

    class Mine(scrapy.Spider):
        name = "mine"

        def parse(self, response):
            yield from (Stock(name=name, change="+1%") for name in response.css("h2::text").getall())
"""


def test_an_ordinary_spider_keeps_its_own_column_of_changes_and_hears_of_a_drop(project, serve):
    site = serve({"/": stock(a=1, b=2, c=3)})
    project.add(SPIDER)
    assert project.crawl(site.url, key="name").items[0] == {"name": "a", "change_": "+1%", "change": "added"}
    site.routes["/"] = stock(a=1)
    result = project.crawl(site.url, "-s", "WEBCRAWL_QUIET=True")
    assert (result.code, "a large drop: 1 item, down from 3" in result.stderr) == (0, True)


def test_a_spiders_api_key_is_not_taken_for_the_option(project, serve):
    project.add(SPIDER)
    result = project.crawl(serve({"/": stock(a=1)}).url, key="9f8e7d6c5b4a")
    assert (result.code, result.items) == (0, [{"name": "a", "change": "+1%"}])
    assert "9f8e7d6c5b4a" not in result.stderr
    assert b"9f8e7d6c5b4a" not in (result.out / "crawl.sqlite").read_bytes()


def test_a_batch_names_a_large_drop(run, serve, tmp_path):
    site = serve({"/": stock(a=1, b=2, c=3)})
    (tmp_path / "sites.txt").write_text(site.url)
    words = ("batch", "sites.txt", "--spider", "scrape", "--css", "h2", "--delay", 0, "--out", "all")
    run(*words)
    site.routes["/"] = stock(a=1)
    result = run(*words)
    (row,) = csv.DictReader((tmp_path / "all/batch.csv").read_text("utf-8-sig").splitlines())
    for text in (result.stderr, row["message"], (tmp_path / "all/index.html").read_text()):
        assert "1 item, down from 3" in text


@pytest.mark.parametrize(
    ("base", "declared", "reading"),
    [
        ("scrapy.Spider", "", "self.key"),
        ("scrapy.Spider", "", "getattr(self, 'key', None)"),
        ("ScrapeSpider", "key, history, css = None, [], 'h2'", "self.key if self.history == [] else None"),
    ],
)
def test_a_key_that_the_spiders_code_reads_is_its_own(project, serve, base, declared, reading):
    project.add(f"""
        import scrapy
        from webcrawl.spiders.scrape import ScrapeSpider

        class Mine({base}):
            name = "mine"
            {declared}

            def {"refine(self, item, response)" if declared else "parse(self, response)"}:
                return {{"word": {reading}}}
    """)
    result = project.crawl(serve({"/": stock(a=1)}).url, key="otters")
    assert (result.code, result.items) == (0, [{"word": "otters"}])
