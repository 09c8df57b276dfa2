import json
import signal
import socket

import pytest

from tests.support.sites import Answer, html, image, linking, moved, text, tree


@pytest.fixture
def files(tmp_path):
    def write(pages):
        for name, content in pages.items():
            (tmp_path / "pages" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "pages" / name).write_text(content, "utf-8")
        return tmp_path / "pages"

    return write


def problems(result):
    return [(row["url"].rpartition("/")[2], row["kind"], row["detail"]) for row in result.table("problems.csv")]


def reach(result):
    return {item["url"].rpartition("/")[2]: item["reachable"] for item in result.items}


def asked(site):
    return [(each.method, each.target) for each in site.log if each.target != "/robots.txt"]


def test_problems_are_lines_that_an_editor_can_jump_to(run, files):
    files({"index.html": '<p>\n  <a href="gone.html">x</a>\n<div>\n<a href="gone.html#x">x</a>'})
    result = run("check", "pages")
    assert result.code == 3
    assert result.stdout.splitlines() == [
        "pages/index.html:2:3: broken-link: gone.html: no such file (also on line 4)",
        "pages/index.html:3:1: unclosed-tag: <div> is not closed before the end of the page.",
    ]
    assert ["unbalanced", "0", "2", "pages/index.html"] in [line.split() for line in result.stderr.splitlines()]


def test_items_have_standard_output_to_themselves(run, files):
    files({"index.html": "<div>"})
    result = run("check", "pages", "-O", "-")
    assert json.loads(result.stdout)["balanced"] is False
    assert "unclosed-tag" in result.stderr


def test_files_that_were_not_given_are_tested_but_not_checked(run, files):
    folder = files({"a.html": linking("b.html#no", "c.html"), "b.html": "<div>" + linking("gone"), "c.html": html()})
    result = run.crawl("check", f"{folder}/a.html {folder}/c.html")
    assert reach(result) == {"a.html": 1, "c.html": 0}
    assert problems(result) == [("a.html", "missing-fragment", "b.html#no: that page has no such anchor")]


def test_a_folder_names_unlinked_pages_and_still_passes(run, files):
    pages = {"index.html": linking("/sub/"), "sub/index.html": html(), "lost é.html": linking("lost é.html")}
    result = run.crawl("check", files(pages))
    assert (result.code, problems(result)) == (0, [])
    assert "1 page that nothing links to: pages/lost é.html" in result.stderr


def test_a_local_check_reads_nothing_outside_its_folder(run, files, serve, tmp_path):
    site = serve({})
    (tmp_path / "other.html").write_text("<title>elsewhere</title><div>")
    folder = files({"index.html": linking("../other.html#x", "link.html") + f'<img src="{site.url}/i.png">'})
    (folder / "link.html").symlink_to(tmp_path / "other.html")
    result = run.crawl("check", folder)
    assert (result.code, len(result.items), site.log) == (0, 1, [])
    assert b"elsewhere" not in (result.out / "crawl.sqlite").read_bytes()


def test_a_crawl_folder_inside_the_checked_one_adds_no_page(run, files):
    folder = files({"index.html": html()})
    assert [len(run.crawl("check", folder, out="pages/out").items) for _ in range(2)] == [1, 1]


def test_assets_redirects_and_failing_pages(run, serve):
    home = linking("/old#here", "/old#not", "/lost", "/down", "http://") + '<link rel=stylesheet href="s.css">'
    routes = {"/old": moved("/new"), "/new": html('<p id="here"><img src="no.png">'), "/lost": moved("/gone")}
    site = serve({"/": home, "/down": text("", 500), "/s.css": Answer("\na{top:url(bg.png)}", "text/css"), **routes})
    result = run.crawl("check", site.url)
    assert (result.code, reach(result)) == (3, {"": 1, "new": 0})
    assert sorted(problems(result)) == [
        ("", "broken-link", "/down: HTTP 500 Internal Server Error"),
        ("", "broken-link", f"/lost: redirects to {site.url}/gone: HTTP 404 Not Found"),
        ("", "broken-link", "http://: not a valid URL"),
        ("", "missing-fragment", "/old#not: that page has no such anchor"),
        ("new", "broken-link", "no.png: HTTP 404 Not Found"),
        ("s.css", "broken-link", "bg.png: HTTP 404 Not Found"),
    ]


def test_what_was_not_tested_is_not_broken(run, serve):
    home = linking("/private/x#y", "/a", "/members", "/file.pdf#page=2", "/denied")
    routes = {"/a": linking("/deep#x"), "/members": text("", 401), "/file.pdf": Answer(b"%PDF", "application/pdf")}
    site = serve({"/": home, "/robots.txt": text("User-agent: *\nDisallow: /private"), **routes})
    result = run.crawl("check", site.url, depth=1, deny="denied")
    assert (result.code, problems(result), "1 URL could not be tested" in result.stderr) == (4, [], True)
    assert run.crawl("check", site.url, depth=1, deny="denied", ignore="members").code == 0


def test_a_dead_url_among_the_starts_is_a_problem(run, serve):
    site = serve({"/": html()})
    result = run.crawl("check", f"{site.url}/ {site.url}/gone")
    assert (result.code, problems(result)) == (3, [("gone", "broken-link", f"{site.url}/gone: HTTP 404 Not Found")])
    assert run.crawl("check", f"{site.url}/gone", out="other").code == 1


def test_outside_links_are_tested_once_with_head_then_get(run, serve):
    def shy(request):
        return text("", 405) if request.method == "HEAD" else linking("/further")

    other = serve({"/ok": linking("/further"), "/shy": shy, "/hop": moved("/ok"), "/wall": text("", 403)})
    outside = [f"{other.url}/{path}" for path in ("ok#any", "shy", "gone", "hop", "wall", "denied")]
    site = serve({"/": linking("/a", *outside) + f'<img src="{other.url}/i.png">', "/a": linking(*outside)})
    assert (run.crawl("check", site.url, assets="scope").code, other.log) == (0, [])

    result = run.crawl("check", site.url, assets="scope", external="yes", max_pages=2, deny="denied")
    assert problems(result) == [(page, "broken-link", f"{other.url}/gone: HTTP 404 Not Found") for page in ("", "a")]
    assert reach(result) == {"": 1, "a": 0}
    twice = [(method, path) for method in ("HEAD", "GET") for path in ("/shy", "/gone", "/wall")]
    assert sorted(asked(other)) == sorted([("HEAD", "/ok"), ("HEAD", "/hop"), *twice])


def test_an_outside_host_that_is_down_is_a_broken_link(run, files):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/"
        result = run.crawl("check", files({"index.html": linking(url)}), external="yes")
    assert (result.code, problems(result)) == (3, [("index.html", "broken-link", f"{url}: connection refused")])


def test_pages_beyond_the_start_folder_are_tested_and_not_crawled(run, serve):
    site = serve({"/docs/": linking("/blog", "/gone"), "/blog": "<div>" + linking("/further")})
    result = run.crawl("check", f"{site.url}/docs/", scope="path", external="yes")
    assert problems(result) == [("", "broken-link", "/gone: HTTP 404 Not Found")]
    assert sorted(site.targets) == ["/blog", "/docs/", "/gone"]


def test_strict_follows_no_link_of_an_unbalanced_page(run, serve):
    site = serve({"/": linking("/a"), "/a": html('<p><a href="/b">b</a>'), "/b": html()})
    assert reach(run.crawl("check", site.url, strict="yes")) == {"": 1, "a": 0}
    assert "/b" not in site.targets


def test_an_unchanged_page_keeps_its_problems_and_gains_new_ones(run, serve):
    site = serve({"/": linking("/a#x") + "<b>", "/a": html('<p id="x">')}, etags=True)
    assert [kind for _, kind, _ in problems(run.crawl("check", site.url))] == ["unclosed-tag"]
    site.routes["/a"] = html()
    assert [kind for _, kind, _ in problems(run.crawl("check", site.url))] == ["missing-fragment", "unclosed-tag"]
    assert [each.status for each in site.log if each.target == "/"] == [200, 304]


def test_an_interrupted_check_is_incomplete_and_resumes(run, serve):
    site = serve(tree(40, pause=0.1) | {"/": linking("/p1", "/p2") + "<b>"})
    assert run.interrupt("check", site.url, signal.SIGINT, lambda: len(site.log) > 4).code == 4
    result = run.crawl("check", site.url)
    assert (result.code, result.column("reachable")) == (3, [39] * 40)


def test_a_rendered_page_has_its_source_checked_and_its_scripts_heard(run, serve, chromium):
    script = """<script>document.body.innerHTML += '<p id="made"><a href="/gone">x</a>'</script>"""
    site = serve({"/": html(f'<a href="#made">x</a></span>{script}')})
    result = run.crawl("check", site.url, render="always")
    assert [kind for _, kind, _ in problems(result)] == ["broken-link", "stray-end-tag"]


def test_a_site_cannot_command_the_terminal_or_a_spreadsheet(run, files):
    result = run.crawl("check", files({"index.html": linking("=1+1\x1b[2J")}))
    assert "\x1b" not in result.stdout + result.stderr
    assert problems(result)[0][2].startswith("'=1+1")


@pytest.mark.parametrize("folder", ["copy", "copy/site"])
def test_a_mirror_is_whole_until_a_file_goes(run, serve, tmp_path, folder):
    site = serve({"/": linking("/a", "/gone"), "/a": html('<img src="i.png">'), "/i.png": image(1)})
    run.crawl("mirror", site.url, out="copy")
    result = run.crawl("check", tmp_path / folder)
    assert (result.code, "is whole" in result.stderr, "nothing links" in result.stderr) == (0, True, False)
    next((tmp_path / "copy").rglob("i.png")).unlink()
    result = run.crawl("check", tmp_path / folder)
    assert (result.code, problems(result)) == (3, [("a.html", "broken-link", "i.png: no such file")])
    assert "is not whole" in result.stderr


def test_an_unfinished_mirror_is_not_whole(run, serve, tmp_path):
    site = serve({"/": linking("/down"), "/down": text("", 500)})
    run.crawl("mirror", site.url, out="copy")
    result = run.crawl("check", tmp_path / "copy")
    detail = f"{site.url}/down: not in the mirror: HTTP 500 Internal Server Error"
    assert (result.code, problems(result)) == (3, [("index.html", "broken-link", detail)])
