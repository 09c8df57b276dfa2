import pytest

from tests.support.sites import Answer, html, linking, moved


def test_no_row_is_lost_with_its_detail_page(serve, run, tmp_path):
    rows = "".join(f"<li><a href={link}>{link}</a>" for link in ("/a", "/moved", "/gone", "/a"))
    site = serve({"/": html(rows), "/a": html("<b>A</b>"), "/moved": moved("/b"), "/b": html("<b>B</b>")})
    (tmp_path / "f.toml").write_text('each="li"\n[fields]\nname="a"\n[detail]\nlink="a"\n[detail.fields]\nmore="b"')
    for offline in ("no", "yes"):
        result = run.crawl("scrape", site.url, fields="f.toml", offline=offline)
        assert (result.code, result.column("more"), site.targets.count("/a")) == (0, ["A", "B", None, "A"], 1)
        assert "lacks its detail page once: HTTP 404" in result.stderr


def test_offline_names_what_is_not_stored_and_leaves_no_stale_items(serve, run):
    site = serve({"/": linking("/a") + "<b>bold</b><i>slanted</i>"}, etags=True)
    run.crawl("scrape", site.url, css="b")
    result = run.crawl("scrape", site.url, css="i", depth=1, offline="yes")
    assert (result.code, result.column("value"), site.targets) == (4, ["slanted"], ["/"])
    assert "not in the stored crawl" in result.stderr
    assert run.crawl("scrape", site.url, css="b").column("value") == ["bold"]


def test_a_cursor_that_is_no_url_is_not_called_complete(serve, run):
    site = serve({"/": Answer('{"items": [1], "cursor": "abc"}', "application/json")})
    result = run.crawl("scrape", site.url, json="items", next="cursor")
    assert (result.code, result.column("value"), "next selects no URL" in result.stderr) == (4, [1], True)


@pytest.mark.parametrize(("caption", "change"), [("Load more", "+="), ("Next", "=")])
def test_paginate_clicks_and_offline_has_the_same_rows(serve, run, chromium, caption, change):
    script = f"list.innerHTML {change} `<li>row ${{++n}}</li>`; if (n == 3) this.remove()"
    site = serve(
        {"/": html(f'<script>n = 1</script><ul id=list><li>row 1</ul><button onclick="{script}">{caption}</button>')}
    )
    for offline in ("no", "yes"):
        result = run.crawl("scrape", site.url, css="li", paginate="yes", render="auto", offline=offline)
        assert (result.code, result.column("value")) == (0, ["row 1", "row 2", "row 3"])
