import pytest

from tests.support.sites import Answer, html, image, linking, moved, text

pytestmark = pytest.mark.usefixtures("chromium")


def app(script, body="<div id=root></div>"):
    return html(f"{body}<script>{script}</script>")


def test_late_and_lazy_content_is_waited_for(serve, run):
    script = """
        const add = text => root.insertAdjacentHTML("beforeend", `<h2 style="height: 2000px">${text}</h2>`);
        let n = 0; setInterval(() => clock.textContent = Date.now(), 50);
        setTimeout(() => { add("late"); new IntersectionObserver(async ([end]) => {
            if (end.isIntersecting && n < 2) add(await (await fetch(`/more?n=${++n}`)).text())
        }).observe(last) }, 1200)"""
    site = serve(
        {
            "/": app(script, "<i id=clock></i><div id=root></div><p id=last>end"),
            "/more": lambda asked: text(asked.fields["n"]),
        }
    )
    assert run.crawl("scrape", site.url, css="h2", render="always").column("value") == ["late", "1", "2"]


def test_wait_for_outlasts_a_quiet_page(serve, run):
    script = "let n = 0; setInterval(() => ++n == 20 && (root.innerHTML = '<h1>at last</h1>'), 100)"
    assert run.crawl("scrape", serve({"/": app(script)}).url, css="h1", render="auto", wait_for="h1").column(
        "value"
    ) == ["at last"]


def test_the_browser_is_bound_as_the_crawler_is(serve, run):
    other = serve({"*": text("")}, host="127.0.0.2")
    script = f"""document.cookie = "own=2"; fetch("/api"); fetch("/hop"); fetch("/away");
        fetch("{other.url}/x"); fetch("/logout");
        new WebSocket("{other.url.replace("http", "ws")}"); open("{other.url}/popup");
        navigator.sendBeacon("{other.url}/b")"""
    page = Answer(
        app(script, f"<link rel=prefetch href={other.url}/p><iframe src={other.url}/f></iframe>"),
        headers={"Set-Cookie": "given=1"},
    )
    routes = {"/": page, "/api": text(""), "/hop": moved("/private"), "/away": moved(other.url)}
    site = serve(routes | {"/robots.txt": text("User-agent: *\nDisallow: /private")})
    assert run.crawl("follow", site.url, render="always", assets="scope", user_agent="Bot/1").code == 0
    assert (sorted(site.targets), other.log) == (["/", "/api", "/away", "/hop"], [])
    assert {asked.headers["User-Agent"] for asked in site.log} == {"Bot/1"}
    assert sorted(site.log[-1].headers["Cookie"].split("; ")) == ["given=1", "own=2"]


def test_a_rendered_mirror_shows_what_was_seen_once(serve, run, offline):
    script = """
        root.insertAdjacentHTML("beforeend", "<h1>é once</h1><img src=/late>");
        document.head.appendChild(document.createElement("style")).sheet.insertRule("h1 { color: rgb(1, 2, 3) }");
        document.body.appendChild(document.createElement("div")).attachShadow({mode: "open"})
            .innerHTML = "<b>shadow</b>" """
    site = serve({"/": app(script), "/late": image(5)})
    result = run.crawl("mirror", site.url, render="auto")
    tab = offline(result.out / result.items[0]["path"])
    assert (tab.locator("h1").all_inner_texts(), tab.inner_text("b")) == (["é once"], "shadow")
    assert tab.evaluate("[document.images[0].naturalWidth, getComputedStyle(document.querySelector('h1')).color]") == [
        5,
        "rgb(1, 2, 3)",
    ]
    assert site.targets == ["/", "/late"]


def test_a_script_that_moves_on_is_followed_as_a_link(serve, run):
    site = serve({"/": app("location = '/there'"), "/there": html("<h1>there</h1>")})
    assert run.crawl("scrape", site.url, css="h1", render="auto").items == [
        {"url": f"{site.url}/there", "value": "there"}
    ]


def test_a_hung_page_or_a_dialog_costs_no_other(serve, run):
    routes = {
        "/": linking("/spin", "/later", "/ask"),
        "/spin": app("for (;;);"),
        "/later": app("setTimeout(() => { for (;;); }, 200)"),
    }
    result = run.crawl("follow", serve(routes | {"/ask": app("alert(1)")}).url, render="always", timeout=8)
    assert [result.item(path)["outcome"] for path in ("/spin", "/later", "/ask")] == ["failed", "failed", "fetched"]


def test_with_no_browser_only_a_page_that_needs_one_fails(serve, run):
    site = serve({"/": app(""), "/plain": html("<p>Plain text.")})
    run.env["WEBCRAWL_BROWSER"] = "no-such-browser"
    assert run.crawl("follow", f"{site.url}/plain", render="auto").code == 0
    result = run.crawl("follow", site.url, render="auto")
    assert (result.code, "playwright install chromium" in result.stderr) == (1, True)


def test_a_page_that_was_read_before_it_showed_everything_is_a_loss(serve, run, chromium):
    grow = """onscroll = () => innerHeight + scrollY > document.body.offsetHeight - 50
        && document.body.insertAdjacentHTML('beforeend', '<p style=height:700px>more')"""
    routes = {
        "/endless": html(f"<p style=height:1000px>first<script>{grow}</script>"),
        "/hungry": html("<p>frame<script>fetch('/data')</script>"),
        "/data": Answer(status=500),
    }
    site = serve(routes)
    result = run.crawl("scrape", f"{site.url}/endless {site.url}/hungry", css="p", render="always")
    assert result.code == 4
    assert "still growing at the last scroll" in result.stderr
    assert "request for data failed: HTTP 500" in result.stderr
