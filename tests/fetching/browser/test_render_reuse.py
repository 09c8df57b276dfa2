"""Browser contexts are used again, and no page can tell."""

import json
import re

import pytest

from tests.support.sites import Answer, html
from webcrawl.fetching.browser.launcher import launch_options

pytestmark = pytest.mark.usefixtures("chromium")

# It shows what it finds, then leaves all the traces that it can, some of them only as it goes.
FIND_AND_LEAVE = """async function main() {
    const disk = await navigator.storage.getDirectory();
    const found = {
        local: Object.keys(localStorage), session: Object.keys(sessionStorage), name, cookie: document.cookie,
        databases: await indexedDB.databases(), caches: await caches.keys(), files: await Array.fromAsync(disk.keys()),
        history: history.length, state: history.state, referrer: document.referrer, global: window.trace ?? null};
    localStorage.trace = sessionStorage.trace = window.trace = name = "trace";
    history.pushState("trace", "");
    await Promise.all([caches.open("trace"), disk.getFileHandle("trace", {create: true}),
                       new Promise(done => indexedDB.open("trace").onsuccess = done)]);
    onpagehide = () => {
        localStorage.last = sessionStorage.last = name = document.cookie = "last=1";
        fetch("/gone", {keepalive: true});
    };
    root.textContent = JSON.stringify(found);
}; main()"""
NOTHING = {"local": [], "session": [], "name": "", "cookie": "", "databases": [], "caches": [], "files": []}
NOTHING |= {"history": 2, "state": None, "referrer": "", "global": None}


def chain(length, body, script):
    """Each page links to the next, so each gets the context of the one before."""
    return {
        f"/{n}": html(f"<p id=root></p><a href=/{(n + 1) % length}></a>{body}<script>{script}</script>")
        for n in range(length)
    }


def shown(run, start, **options):
    result = run.crawl("scrape", start, css="#root", depth=99, render="always", **options)
    assert result.code == 0, result.stderr
    return result.column("value")


def test_a_page_finds_no_trace_of_those_before_it(serve, run):
    sites = [serve(chain(3, "", FIND_AND_LEAVE), host=host) for host in ("127.0.0.1", "127.0.0.1", "127.0.0.2")]
    found = shown(run, "\n".join(f"{site.url}/0" for site in sites))
    assert list(map(json.loads, found)) == [NOTHING] * 9
    assert [sorted(site.targets) for site in sites] == [["/0", "/1", "/2"]] * 3


def test_one_context_serves_a_chain_of_pages(serve, run):
    site = serve(chain(3, "", FIND_AND_LEAVE))
    result = run(*run.words("follow", f"{site.url}/0", render="always"), "-s", "LOG_LEVEL=INFO")
    assert re.findall(r"browser_contexts': (\d+)", result.stderr) == ["1"]


def test_a_frame_of_another_site_finds_no_trace(serve, run):
    script = (
        "parent.postMessage(localStorage.length + sessionStorage.length, '*'); localStorage.a = sessionStorage.a = 1"
    )
    other = serve({"/": html(f"<script>{script}</script>")})
    site = serve(chain(3, f"<iframe src={other.url}/></iframe>", "onmessage = ({data}) => root.textContent = data"))
    assert shown(run, f"{site.url}/0") == ["0"] * 3


def test_cookies_pass_from_page_to_page_only_as_the_crawl_keeps_them(serve, run):
    routes = chain(3, "", "root.textContent = `[${document.cookie}]`")
    routes["/0"] = Answer(routes["/0"], headers={"Set-Cookie": "session=1"})
    routes["/1"] = Answer(routes["/1"], headers={"Set-Cookie": "session=; Max-Age=0"})
    assert shown(run, serve(routes).url + "/0") == ["[session=1]", "[]", "[]"]


@pytest.mark.parametrize(
    "script",
    [
        "onpagehide = () => { for (;;); }",
        "onbeforeunload = event => event.preventDefault()",
        "navigation.onnavigate = event => event.preventDefault()",
    ],
)
def test_a_page_that_will_not_leave_costs_no_other(serve, run, script):
    site = serve(chain(2, "", f"root.textContent = location.pathname; {script}"))
    assert shown(run, f"{site.url}/0") == ["/0", "/1"]


def test_features_that_a_project_disables_stay_disabled():
    last = launch_options({"args": ["--disable-features=Mine"]})["args"][-1]
    assert {"Mine", "RenderDocument"} <= set(last.removeprefix("--disable-features=").split(","))
