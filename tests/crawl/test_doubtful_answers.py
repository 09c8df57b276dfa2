"""Answers that only look like a removal, and healthy pages that only look like an outage."""

import pytest
import scrapy

from tests.crawl.test_gaps import OTHERS, MonitoredAtOnce, copy_of, crawl, recorded, removed
from tests.support.sites import Answer, html, linking, moved, text
from webcrawl.web.reasons import Cause

__all__ = ["crawl"]


@pytest.mark.parametrize("spider", ["follow", "mirror"])
@pytest.mark.parametrize("closed", [moved("/closed"), text("closed", 403)], ids=["loop", "refusal"])
def test_a_page_that_is_diverted_to_a_failure_is_not_lost_and_nor_is_what_it_links_to(serve, crawl, spider, closed):
    site = serve({"/": linking("/hub", *OTHERS), "/hub": linking("/behind"), "/behind": html("behind")} | OTHERS)
    options = {"prune": True} if spider == "mirror" else {}
    before = copy_of(crawl(spider, site, **options))
    site.routes |= {"/hub": moved("/closed"), "/closed": closed}
    for _ in range(2):
        result = crawl(spider, site, **options)
        assert (result.status, removed(result), copy_of(result)) == (4, [], before)


def test_a_link_that_has_always_gone_in_a_circle_is_no_loss(serve, crawl):
    site = serve({"/": linking("/a"), "/a": moved("/b"), "/b": moved("/a")})
    assert [crawl("follow", site).status for _ in range(2)] == [0, 0]


def test_the_pages_of_a_sitemap_outlast_a_robots_txt_that_is_refused(serve, crawl):
    site = serve({"/": html("home"), "/listed": html("listed")})
    site.routes["/robots.txt"] = text(f"Sitemap: {site.url}/map.txt")
    site.routes["/map.txt"] = text(f"{site.url}/listed")
    crawl("follow", site, sitemap=True)
    site.routes["/robots.txt"] = text("no", 403)
    result = crawl("follow", site, sitemap=True)
    assert (result.status, removed(result), site.targets.count("/listed")) == (0, [], 2)


def test_neither_an_overlong_link_nor_a_refused_document_holds_back_removals(serve, crawl):
    staying = ("/a.pdf", "/?" + "x" * 9000, *OTHERS)
    site = serve({"/": linking("/old", *staying), "/old": html(), "/a.pdf": Answer("%PDF", "application/pdf")} | OTHERS)
    crawl("mirror", site)
    site.routes |= {"/": linking(*staying), "/a.pdf": text("no", 403)}
    assert removed(crawl("mirror", site)) == ["old"]


def test_two_versions_of_a_manual_may_become_the_same(serve, crawl):
    def manual(version, news):
        return html(f"<h1>Manual {version}</h1>{' '.join(f'word{n}' for n in range(40))} {news}")

    routes = {"/": linking("/stable", "/latest", *OTHERS), "/stable": manual(1, "old"), "/latest": manual(2, "draft")}
    site = serve(routes | OTHERS)
    crawl("mirror", site)
    site.routes |= dict.fromkeys(("/stable", "/latest"), manual(2, "released"))
    result = crawl("mirror", site)
    assert (result.status, copy_of(result).count("released")) == (0, 2)


def test_a_start_that_leads_to_a_sign_in_form_is_a_loss(serve, crawl):
    site = serve({"/": moved("/login"), "/login": html("<form><input type=password></form>")})
    result = crawl("scrape", site, css="b")
    assert (result.status, Cause.SIGN_IN in recorded(result)[1]) == (4, True)


@pytest.mark.parametrize(("status", "code"), [(404, 0), (502, 4)])
def test_a_busy_site_does_not_show_that_a_guess_was_wrong(serve, crawl, status, code):
    script = Answer('var picture = "/images/logo.png";', "text/javascript")
    site = serve({"/": html("home<script src=/a.js></script>"), "/a.js": script, "/images/logo.png": text("", status)})
    assert (crawl("mirror", site).status, "/images/logo.png" in site.targets) == (code, True)


class Polling(scrapy.Spider):
    name = "polling"

    def parse(self, response):
        yield response.follow("/result") if response.status == 202 else {"result": response.text}


def test_a_202_that_the_spider_follows_up_is_no_loss(serve, crawl):
    assert crawl(Polling, serve({"/": Answer(status=202), "/result": text("done")})).status == 0


class Finishing(scrapy.Spider):
    name = "finishing"

    def parse(self, response):
        yield from response.follow_all([f"/{n}" for n in range(20)])
        raise scrapy.exceptions.CloseSpider(response.text)


@pytest.mark.parametrize("reason", ["finished", "finished early"])
def test_a_spider_that_closes_itself_has_finished_whatever_its_reason(serve, crawl, reason):
    result = crawl(Finishing, serve({"/": text(reason), "*": Answer(pause=0.2)}), concurrency=1)
    assert (result.status, Cause.CLOSED_BY_SPIDER in recorded(result)[1]) == (0, True)


def test_a_sitemap_that_has_always_been_a_page_holds_back_no_removal(serve, crawl):
    site = serve({"/": linking("/old"), "/old": html(), "/sitemap.xml": html("welcome")})
    crawl("follow", site, sitemap=True)
    site.routes["/"] = linking()
    assert removed(crawl("follow", site, sitemap=True)) == ["old"]


def test_a_failed_handler_is_noticed_at_any_log_level(serve, crawl, caplog):
    caplog.set_level("CRITICAL", logger="scrapy.utils.signal")
    assert crawl(MonitoredAtOnce, serve({"/": html()})).status == 4
