from html import escape

from tests.support.sites import html, linking, moved, text
from webcrawl.check.balance import tag_problems
from webcrawl.crawl.summary import MOST_TABLE_ROWS as MOST_ROWS
from webcrawl.report.outline import MOST_ROWS as MOST_ROWS_DRAWN


def rows(tab, table):
    return [row.split() for row in tab.locator(f"#{table} tbody tr:visible").all_inner_texts()]


def labels(tab):
    return tab.locator(".row > text:first-of-type").all_text_contents()


def test_a_report_says_what_happened_and_can_be_filtered(run, serve, offline):
    routes = {"/docs/a": linking("/old", "/docs/b"), "/docs/b": html("same"), "/copy": html("same")}
    home = linking("/docs/a", "/copy", "/gone", "/lost", "/private")
    site = serve(
        {"/": home, "/old": moved("/gone"), "/robots.txt": text("User-agent: *\nDisallow: /private"), **routes}
    )
    report = run.crawl("follow", site.url).out / "report.html"
    tab = offline(report)
    assert (tab.inner_text(".verdict"), tag_problems(report.read_text("utf-8"), strict=True)) == ("Complete", [])
    assert rows(tab, "duplicates") == [["/docs/b", "/copy"]]
    assert rows(tab, "skipped")[0][:4] == ["/private", "disallowed", "by", "robots.txt"]
    assert rows(tab, "deepest")[0] == ["/docs/b", "2"]
    assert tab.locator("#broken tbody tr").first.locator("a").all_inner_texts() == ["/gone", "/", "/docs/a"]
    tab.fill("#broken input", "LOST 404")
    assert [row[0] for row in rows(tab, "broken")] == ["/lost"]
    assert labels(tab) == [f"{site.url}/", "(front page)", "docs/", "a", "b", "copy", "gone", "lost", "private"]
    tab.hover(".row[data-row='3']")
    assert tab.locator(".arc.lit").count() == 3


def test_a_second_run_lists_its_changes(run, serve, offline):
    site = serve({"/": linking("/a", "/b"), "/a": html("a"), "/b": html("b")})
    run.crawl("follow", site.url)
    site.routes.update({"/": linking("/a", "/c"), "/c": html("c")})
    tab = offline(run.crawl("follow", site.url).out / "report.html")
    assert rows(tab, "changes") == [["/b", "removed"], ["/", "changed"], ["/c", "added"]]


def test_a_crawl_that_failed_says_so(run, serve, offline):
    tab = offline(run.crawl("follow", serve({}).url).out / "report.html")
    assert tab.inner_text(".verdict.failed").startswith("Failed: no start page")


def test_a_site_s_text_stays_text(run, serve, offline):
    trick = """"'></title></script></svg><img src=x onerror="window.hit=1">{style}"""
    page = html(f'<a href="/">x</a><a href="/x{escape(trick)}">x</a>', f"<title>{escape(trick)}</title>")
    site = serve({"/": linking("/a"), "/a": page})
    tab = offline(run.crawl("check", site.url).out / "report.html")
    assert (tab.evaluate("window.hit"), tab.locator("img, [src], link:not([href^=data])").count()) == (None, 0)
    assert all(trick in tab.inner_text(f"#{table}") for table in ("linked", "broken-link", "broken"))


def test_a_large_site_is_grouped_and_its_tables_are_capped(run, serve, offline):
    paths = [f"/part-{n % 3}/{n % 40}/page" + "s" * (n // 120) for n in range(MOST_ROWS + 20)]
    site = serve({"/": linking(*paths)})
    tab = offline(run.crawl("follow", site.url).out / "report.html")
    assert {"part-0/", "part-1/", "part-2/"} <= set(labels(tab))
    assert len(labels(tab)) <= MOST_ROWS_DRAWN + 2
    leaves = tab.locator(".row:not(.heading) > title").all_text_contents()
    assert sum(int(title.split()[1]) for title in leaves) == len(paths) + 1
    assert f"Showing {MOST_ROWS} of {len(paths)}" in tab.inner_text("#broken")
