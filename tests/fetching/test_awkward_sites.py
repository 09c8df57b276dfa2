"""Sites that lead a careless crawler into a loop, or make it lose pages."""

import datetime
import itertools
import signal

from tests.support.sites import Answer, html, image, linking, moved, text


def test_a_site_that_answers_every_url_with_a_page(serve, run):
    site = serve({"*": html("<img src=img/a.png><script src=js/b.js></script><img src=x/c>")})
    assert run.crawl("mirror", site.url, depth=0).code == 0
    assert len(site.targets) <= 1 + 3 * 5


def test_a_page_that_refreshes_to_ever_new_addresses(serve, run):
    serial = itertools.count()
    for wait, most in ((300, 1), (0, 21)):
        site = serve(
            {"/": lambda _, wait=wait: html("", f"<meta http-equiv=refresh content='{wait};/?t={next(serial)}'>")}
        )
        run.crawl("follow", site.url, depth=0)
        assert len(site.targets) == most


def test_an_archive_of_dated_pictures_is_no_calendar(serve, run):
    days = [datetime.date(1986, 1, 1) + datetime.timedelta(n) for n in range(20)]
    routes = {
        f"/{day}": html(f"<img src=/{day}.gif><a href=/{after}>Next</a>") for day, after in itertools.pairwise(days)
    }
    site = serve(routes)
    run.crawl("follow", f"{site.url}/{days[0]}")
    assert len(site.targets) == 20


def test_a_download_labelled_html_and_xhtml_with_a_closed_script(serve, run):
    page = '<html xmlns="http://www.w3.org/1999/xhtml"><script src="s.js"/><a href="get.php">file</a></html>'
    site = serve({"/": Answer(page, "application/xhtml+xml"), "/get.php": Answer(image(3).body)})
    result = run.crawl("mirror", site.url)
    assert (result.out / result.item("/get.php")["path"]).read_bytes() == image(3).body


def test_the_start_folder_holds_for_sitemaps_and_after_a_resume(serve, run):
    site = serve({"/docs": moved("/docs/"), "/docs/": linking("slow"), "/docs/slow": Answer(pause=600), "*": html()})
    site.routes["/sitemap.xml"] = text(f"{site.url}/blog/1")
    options = {"scope": "path", "sitemap": "yes"}
    run.interrupt("follow", f"{site.url}/docs", signal.SIGINT, lambda: "/docs/slow" in site.targets, **options)
    site.routes["/docs/slow"] = linking("/blog/2")
    assert run.crawl("follow", f"{site.url}/docs", **options).code == 0
    assert [target for target in site.targets if "blog" in target] == []


def test_pages_behind_a_row_of_refusals_are_reached_by_running_again(serve, run):
    busy = Answer(status=503, headers={"Retry-After": "0"})
    site = serve({"/": linking("/1", "/2", "/3", "/4", "/good"), "/good": html(), "*": busy})
    outcomes = [run.crawl("follow", site.url, concurrency=1).item("/good")["outcome"] for _ in range(2)]
    assert outcomes == ["failed", "fetched"]


def test_max_pages_spares_a_link_that_turns_out_to_be_an_asset(serve, run):
    site = serve({"/": linking("/a", "/i.png"), "/a": html("<img src=/i.png>"), "/i.png": image(1)})
    assert run.crawl("mirror", site.url, max_pages=2).item("/i.png")["outcome"] == "fetched"
