import http.client
import json
from contextlib import closing

from tests.support.sites import Answer, html, image, linking, moved
from webcrawl.mirror.serving.server import served_for_inspection
from webcrawl.web import urls

WIDTHS = "[...document.images].map(image => image.naturalWidth)"


def script(code):
    return Answer(code, "text/javascript")


def ask(addresses, target, **headers):
    with closing(http.client.HTTPConnection(urls.split(addresses.local).host)) as connection:
        connection.request("GET", target, headers={"Accept": "text/html", **headers})
        answer = connection.getresponse()
        return answer.status, answer.headers, answer.read()


def test_original_addresses_and_what_stands_in_for_the_rest(serve, run):
    cdn = serve({"/i": image(3)}, host="127.0.0.2")
    site = serve({"/list?p=1": "one", "/list?p=2": "two", "/list": "first", "/old": moved("/find.html")})
    site.routes |= {"/find.html": html("Otters <b>swim</b>"), "/film": Answer(b"0123456789", "video/mp4")}
    links = linking("/list", "/list?p=1", "/list?p=2", "/old", "/film", f"{cdn.url}/page")
    site.routes["/"] = f"{links}<form action={site.url}/list></form><img src={cdn.url}/i> {site.url}/text"
    result = run.crawl("mirror", site.url)
    site.log.clear()
    with served_for_inspection(result.out) as addresses:
        home = ask(addresses, "/")[2].decode()
        for wanted in (f"action={addresses.local}/list", addresses.served(f"{cdn.url}/i"), f" {site.url}/text"):
            assert wanted in home
        assert f'href="{cdn.url}/page"' in home
        assert ask(addresses, addresses.served(f"{cdn.url}/i").removeprefix(addresses.local))[2] == image(3).body
        assert [ask(addresses, f"/list?{query}")[2] for query in ("p=2", "_=77&p=1")] == [b"two", b"one"]
        assert ask(addresses, "/list?p=3")[0] == 404
        assert b"Otters" in ask(addresses, "/find.html?q=read+by+a+script")[2]
        assert ask(addresses, "/find.html", **{"Sec-Fetch-Dest": "empty"})[2].decode() == site.routes["/find.html"]
        assert ask(addresses, "/old")[1]["Location"] == f"{addresses.local}/find.html"
        status, headers, body = ask(addresses, "/film", Range="bytes=2-4")
        assert (status, headers["Content-Type"], body) == (206, "video/mp4", b"234")
        results = ask(addresses, "/search?q=SWIM+otters")[2].decode()
        assert (results.count("<li>"), f"{addresses.local}/find.html" in results) == (1, True)
        assert b"<i>" not in ask(addresses, "/search?q=%3Ci%3E")[2]
        path = result.item("/find.html")["path"]
        assert ask(addresses, f"/{path}")[2] == (result.out / path).read_bytes()
    assert site.log == []


def test_a_rendered_application_works_with_the_site_gone(serve, run, browser):
    api = serve({}, host="127.0.0.2")
    cors = {"Access-Control-Allow-Origin": "*"}
    api.routes["/rows"] = lambda asked: Answer(f"row{json.loads(asked.body)['page']} ", "text/plain", headers=cors)
    code = f"""let page = 0;
        const next = async () => {{
            const body = JSON.stringify({{page: ++page, at: Date.now()}});
            const url = ["http:", "", "{urls.split(api.url).host}", "rows"].join("/");
            app.append(await (await fetch(url, {{method: "POST", body}})).text());
            if (page == 3) more.replaceWith(Object.assign(document.createElement("a"), {{href: "/last"}}));
        }};
        more.onclick = next; next()"""
    site = serve({"/": html(f"<div id=app></div><button id=more>Load more</button><script>{code}</script>")})
    site.routes["/last"] = html("The end")
    result = run.crawl("mirror", site.url, render="auto")
    assert result.item("/last")["outcome"] == "fetched"
    api.log.clear()
    with served_for_inspection(result.out) as addresses:
        tab = browser.new_page()
        tab.goto(addresses.local)
        for shown in ("row1", "row1 row2"):
            tab.wait_for_selector(f"text={shown}")
            tab.click("button")
        assert tab.wait_for_selector("text=row1 row2 row3")
    assert api.log == []


def test_wrong_guesses_are_left_out_unless_a_page_names_them_too(serve, run):
    names = ["/there.png", "/gone.png", "/shell.png", "/moved.png", "/broken.png", "/refused.png"]
    routes = {"/": html("Words <script src=/a.js></script><a href=/b></a>"), "/b": html("<img src=/broken.png>")}
    routes |= {"/a.js": script(json.dumps(names)), "/there.png": image(1), "/shell.png": html("Any page")}
    site = serve(routes | {"/moved.png": moved("/404"), "/refused.png": Answer(status=403)}, etags=True)
    result = run.crawl("mirror", site.url)
    outcomes = {item["url"].removeprefix(site.url): item["outcome"] for item in result.items}
    assert outcomes == dict.fromkeys(["/", "/b", "/a.js", "/there.png"], "fetched") | {"/broken.png": "failed"}
    assert (result.code, len(result.files())) == (0, 4)
    assert {row["kind"] for row in result.table("links.csv")} <= {"link", "asset", "redirect"}
    site.log.clear()
    assert run.crawl("mirror", site.url).item("/there.png")["change"] == "unchanged"
    assert {"/gone.png", "/refused.png"}.isdisjoint(site.targets)


def test_a_guess_that_fails_for_now_is_a_loss(serve, run):
    routes = {"/": html("Words <script src=/a.js></script>"), "/a.js": script('["/a.png"]')}
    site = serve(routes | {"/a.png": Answer(status=500)})
    assert run.crawl("mirror", site.url).code == 4
    site.routes["/a.png"] = image(1)
    result = run.crawl("mirror", site.url)
    assert (result.code, result.item("/a.png")["outcome"]) == (0, "fetched")


def test_from_disk_sprites_show_and_follow_updates_and_a_router_stays_out(serve, run, offline):
    def sprite(width):
        parts = f'<rect id="r" width="{width}" height="1"/><g id="i"><use href="#r"/></g>'
        return Answer(f'<svg xmlns="http://www.w3.org/2000/svg">{parts}</svg>', "image/svg+xml")

    page = "<div id=__next>Drawn <svg><use href=/s.svg#i /></svg></div><script>document.body.innerText = 404</script>"
    site = serve({"/": html(page)}, etags=True)
    for width in (7, 9):
        site.routes["/s.svg"] = sprite(width)
        result = run.crawl("mirror", site.url)
        tab = offline(result.out / result.items[0]["path"])
        assert tab.inner_text("body").strip() == "Drawn"
        assert tab.evaluate("document.querySelector('use').getBBox().width") == width


def test_a_rendered_copy_has_closed_shadow_trees_forms_and_moved_modules(serve, run, offline):
    code = """import {word} from "/lib.js";
        host.attachShadow({mode: "closed"}).innerHTML = "<p style='margin: 0; height: 77px'>";
        area.value = word; menu.value = "b"; secret.value = "hun" + "ter2" """
    body = "<div id=host></div><textarea id=area></textarea><select id=menu><option>a<option>b</select>"
    routes = {"/": html(f"{body}<input id=secret type=password><script type=module>{code}</script>")}
    routes |= {"/lib.js": moved("/v2/lib.js"), "/v2/lib.js": script('export {word} from "./word.js"')}
    result = run.crawl(
        "mirror", serve(routes | {"/v2/word.js": script('export const word = "hi"')}).url, render="always"
    )
    tab = offline(result.out / result.items[0]["path"])
    assert tab.evaluate("[host.offsetHeight, area.value, menu.value, secret.value]") == [77, "hi", "b", ""]


def test_one_file_holds_styles_frames_and_modules_that_import_each_other(serve, run, offline):
    body = "<img srcset='/1.png 1x'><img src=/gone.png><iframe src=/f></iframe><p>é</p><a href=next#x>on</a>"
    routes = {"/": html(f"{body}<script type=module src=/m.js></script>", "<link rel=stylesheet href=/s.css>")}
    routes |= {"/s.css": Answer("@import 's.css'; @import 't.css';", "text/css"), "/1.png": image(1)}
    routes |= {"/t.css": Answer("p {width: 77px}", "text/css"), "/f": html("Framed")}
    routes |= {"/m.js": script('import {b} from "./a.js"; document.title = b')}
    routes |= {"/a.js": script('export {b} from "./b.js"'), "/b.js": script('import "./a.js"; export const b = "ran"')}
    site = serve(routes)
    result = run("get", site.url, "--single", "one.html", "--delay", 0)
    assert (result.code, f"{site.url}/gone.png: HTTP 404" in result.stderr) == (0, True)
    tab = offline(run.folder / "one.html")
    assert (tab.evaluate(WIDTHS), tab.title(), tab.frames[1].inner_text("body")) == ([1, 0], "ran", "Framed")
    assert (tab.inner_text("p"), tab.locator("p").bounding_box()["width"]) == ("é", 77)
    assert (tab.get_attribute("a", "href"), "/next" in site.targets) == (f"{site.url}/next#x", False)
