"""`export site`: the folder answers the site's old addresses, under stock nginx."""

import socket
import subprocess
import urllib.error
import urllib.request
from urllib.parse import unquote

import pytest

from tests.conftest import program
from tests.support.commands import wait_until
from tests.support.sites import Answer, html, image, linking, moved, text

ODD = '/say%22hi%22$x?a=$1&b="2"'
PAGES = {
    "/wiki/Help:Editing": "colon",
    "/wiki/otter": "lower",
    "/wiki/Otter": "upper",
    "/wiki/Otter/": "slash",
    "/caf%C3%A9.html": "accent",
    "/index.php": "script",
    "/index.php/Deep": "path info",
    "/topic?id=1": "first",
    "/topic?id=A": "big",
    "/topic?id=a": "small",
    ODD.replace('"', "%22"): "odd",
    f"/{'long' * 80}": "long",
    "/_redirects": "reserved",
}
FILES = {"/files": Answer(b"PK one", "application/zip"), "/files/v1.zip": Answer(b"PK two", "application/zip")}
SEARCH_FORM = "<form method=post action=/find><input type=search name=words></form>"


@pytest.fixture
def nginx(tmp_path):
    started = []

    def start(root):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        (tmp_path / "nginx.conf").write_text(
            f"daemon off; master_process off; pid {tmp_path}/pid; events {{}} "
            "http { include /etc/nginx/mime.types; access_log off; "
            + "".join(f"{kind}_temp_path {tmp_path}; " for kind in kinds)
            + f"server {{ listen 127.0.0.1:{port}; root {root}; include {root}/_nginx.conf; }} }}"
        )
        command = [program("nginx", "nginx", "/usr/sbin/nginx"), "-e", "stderr", "-c", tmp_path / "nginx.conf"]
        started.append(subprocess.Popen(command))
        wait_until(lambda: (tmp_path / "pid").exists() or started[0].poll() is not None)
        return f"http://127.0.0.1:{port}"

    yield start
    for process in started:
        process.terminate()
        process.wait()


def answer(url):
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as response:
            return response.read().decode(errors="replace")
    except urllib.error.HTTPError as error:
        with error:
            return f"{error.code} {error.read().decode()}"


def test_every_old_address_is_answered_and_the_folder_passes_its_check(serve, run, nginx, tmp_path):
    routes = {
        unquote(path): html(f"<p>Page {word}</p><img src=/a.png><a href=/>home</a>") for path, word in PAGES.items()
    }
    routes |= FILES | {"/a.png": image(1), "/old": moved("/wiki/otter#top"), "/gone?x=1": text("", 404)}
    site = serve(routes | {"/": moved("/home/"), "/home/": linking(*PAGES, *FILES, "/old", "/gone?x=1")})
    crawled = run.crawl("mirror", site.url)
    assert run("export", "out", "site", "-o", "public").code == 3
    host = nginx(tmp_path / "public")
    wanted = {path: f"Page {word}" for path, word in PAGES.items() if path != "/_redirects"}
    wanted |= {"/files": "PK one", "/files/v1.zip": "PK two", "/old": "wiki/otter/#top", "/": "home/"}
    wanted |= {"/nothing": "no such page"}
    assert {path: found[:80] for path, words in wanted.items() if words not in (found := answer(host + path))} == {}
    listed = {row["url"]: row["how"] for row in crawled.table("addresses.csv")}
    assert listed.keys() == set(crawled.column("url"))
    assert [listed[site.url + path] for path in ("/wiki/otter", "/old", "/topic?id=1", "/gone?x=1")] == [
        *("file", "stub", "rule", "missing")
    ]
    assert run("check", host, "--out", "checked", "--delay", "0").code == 0


def test_the_sites_search_box_searches_the_copy(serve, run, nginx, browser, tmp_path):
    site = serve({"/": linking("/a/b"), "/a/b": html(f"<h1>Voles</h1><p>They dig.</p>{SEARCH_FORM}")})
    run.crawl("mirror", site.url)
    assert run("export", "out", "site", "-o", "public").code == 0
    tab = browser.new_page()
    tab.goto(f"{nginx(tmp_path / 'public')}/a/b")
    tab.fill("input", "dig")
    tab.press("input", "Enter")
    tab.click("#search a:text('Voles')")
    assert tab.url.endswith("/a/b/")
    assert "0 files written" in run("export", "out", "site", "-o", "public").stderr


@pytest.mark.parametrize(
    ("form", "is_search"),
    [
        ("<search><form action=/find><input name=w></form></search>", True),
        ("<form action=/find><input name=@search_text></form>", True),
        ("<form action=/find><input name=w><input type=submit value=Suchen></form>", True),
        ("<form action=/find><input name=email><button>Subscribe</button></form>", False),
    ],
)
def test_a_search_box_is_known_whatever_its_name(serve, run, tmp_path, form, is_search):
    run.crawl("mirror", serve({"/": html(f"<p>Voles dig.</p>{form}")}).url)
    run("export", "out", "site", "-o", "public")
    assert ("_search/" in (tmp_path / "public/index.html").read_text()) == is_search


def test_base_url_is_in_canonicals_and_rules(serve, run, tmp_path):
    site = serve({"/": html("<a href=/t?n=1>t</a>", "<link rel=canonical href=/>"), "/t": html("topic")})
    run.crawl("mirror", site.url)
    run("export", "out", "site", "-o", "public", "--base-url", "archive.example/old")
    assert "href=https://archive.example/old/>" in (tmp_path / "public/index.html").read_text()
    assert (tmp_path / "public/_redirects").read_text() == "/old/t n=1 /old/t@n=1.html 301!\n"


def test_only_a_mirror_is_published(serve, run):
    run.crawl("follow", serve({"/": html()}).url)
    result = run("export", "out", "site", "-o", "public")
    assert (result.code, "holds no mirror" in result.stderr) == (1, True)


@pytest.mark.parametrize("limit", [{"scope": "path"}, {"depth": 0}])
def test_the_picture_behind_a_thumbnail_belongs_to_its_page(serve, run, limit):
    page = html("<a href=/up/big.png><img src=/up/small.png></a><a href=/up/other.png>other</a>")
    site = serve({"/blog/": page, "*": image(1)})
    run.crawl("mirror", f"{site.url}/blog/", **limit)
    assert sorted(site.targets) == ["/blog/", "/up/big.png", "/up/small.png"]


def test_a_latin_1_address_is_answered(serve, run, nginx, tmp_path):
    site = serve({"/": linking("/caf%E9", "/caf%E8"), "*": lambda asked: html(f"Page {asked.target[-2:]}")})
    run("export", run.crawl("mirror", site.url).out, "site", "-o", tmp_path / "public")
    host = nginx(tmp_path / "public")
    assert ["Page E9" in answer(f"{host}/caf%E9"), "Page E8" in answer(f"{host}/caf%E8")] == [True, True]


def test_no_key_and_no_configuration_of_the_site_is_published(serve, run, tmp_path):
    key = "Zq81mmKd02xPv7Lr55aa"
    away = moved(f"http://elsewhere.test/in?api_key={key}")
    routes = {"/": linking("/away", "/go?to=1", "/d/.htaccess"), "/away": away, "/go?to=1": away}
    site = serve(routes | {"/d/.htaccess": Answer(b"Redirect / /x", "application/octet-stream"), "*": routes["/"]})
    run("export", run.crawl("mirror", f"{site.url}/?api_key={key}").out, "site", "-o", tmp_path / "public")
    files = [each for each in (tmp_path / "public").rglob("*") if each.is_file()]
    assert "elsewhere.test" in (tmp_path / "public/_redirects").read_text()
    assert [each.name for each in files if key.encode() in each.read_bytes() or each.name == ".htaccess"] == []
