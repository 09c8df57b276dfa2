"""A rendered page is held to a browser's rules. Where it can, a test asks plain Chromium what those are."""

import json
import socket

import pytest

from tests.support.sites import Answer, html, moved, text

pytestmark = pytest.mark.usefixtures("chromium")

COOKIES = {
    "Set-Cookie": "strict=1; SameSite=Strict",
    "set-cookie": "lax=1; SameSite=Lax",
    "SET-COOKIE": "none=1; SameSite=None; Secure",
    "Set-cookie": "default=1",
}


def script(code):
    return Answer(code, "text/javascript")


def cors(asked):
    allowed = {"Origin": asked.headers["Origin"], "Credentials": "true", "Headers": "x-a", "Methods": "*"}
    return Answer("data", "text/plain", headers={f"Access-Control-Allow-{name}": to for name, to in allowed.items()})


ROUTES = {
    "/closed": text("data"),
    "/open": Answer("data", "text/plain", headers={"Access-Control-Allow-Origin": "*"}),
    "/cors": cors,
    "/hop": lambda asked: moved(asked.fields["to"], 307, **{"Access-Control-Allow-Origin": "*"}),
    "/sets": lambda asked: Answer("", headers={"Set-Cookie": "unwanted=1"}),
    "/report": text(""),
    "*": html(),
}


def probes(who, target, home):
    """Code that tries each way to read `target`, and reports to `home` what it could read."""
    tries = {
        "plain": ["/closed?", {}],
        "opaque": ["/closed?", {"mode": "no-cors", "credentials": "include"}],
        "omit": ["/sets?", {"credentials": "omit"}],
        "star": ["/open?", {}],
        "star-with-cookies": ["/open?", {"credentials": "include"}],
        "allowed": ["/cors?", {"credentials": "include"}],
        "preflight-passes": ["/cors?", {"method": "POST", "headers": {"x-a": "1"}, "body": "é"}],
        "preflight-fails": ["/closed?", {"method": "POST", "headers": {"x-a": "1"}}],
        "redirected-home": [f"/hop?to={home}/closed%3F{who}&", {}],
    }
    return f"""(async () => {{
        const read = [];
        for (const [name, [path, options]] of Object.entries({json.dumps(tries)}))
            read.push(await fetch(`{target}${{path}}by={who}-${{name}}`, options).then(r => r.text(), () => "refused"));
        await fetch(`{home}/report?by={who}&read=${{read}}`, {{mode: "no-cors"}})
    }})()"""


def traffic(*sites):
    return {
        (
            site.url,
            asked.method,
            asked.target,
            asked.body,
            asked.method != "GET" and asked.headers["Origin"],
            cookies(asked),
        )
        for site in sites
        for asked in site.log
        if asked.target not in ("/robots.txt", "/favicon.ico")
    }


def cookies(asked):
    return frozenset(asked.headers.get("Cookie", "").split("; ")) - {""}


def reports(*sites):
    return sum(target.startswith("/report") for site in sites for target in site.targets)


def test_sites_get_the_same_requests_and_pages_read_the_same_as_in_plain_chromium(serve, run, browser):
    site, other, neighbour = (serve(dict(ROUTES), host=f"127.0.0.{n}") for n in (1, 2, 1))

    def running(who, target, home):
        return f"<script>{probes(who, target.url, home.url)}</script>"

    def inline(who, home, attributes=""):
        code = running(who, site, home).replace("&", "&amp;").replace('"', "&quot;")
        return f'<iframe {attributes} srcdoc="{code}"></iframe>'

    worker = "<script>new Worker('/worker.js')</script>"
    form = f"<form method=post action={site.url}/posted></form><script>document.forms[0].submit()</script>"
    site.routes["/"] = Answer(
        html(
            f"{running('page', other, site)}{running('own', site, site)}{worker}"
            f"<iframe src={other.url}/frame></iframe><iframe src={neighbour.url}/frame></iframe>"
            f"{inline('sandboxed', other, 'sandbox=allow-scripts')}"
        ),
        headers=COOKIES,
    )
    site.routes["/worker.js"] = script(probes("worker", other.url, site.url))
    site.routes["/nested"] = html(running("nested", site, site))
    other.routes["/frame"] = html(
        f"{running('frame', site, other)}{worker}{inline('inline', other)}<script src={site.url}/data.js></script>"
        f"<iframe src={site.url}/nested></iframe><iframe src=/form></iframe>"
    )
    other.routes |= {"/worker.js": script(probes("frame-worker", site.url, other.url)), "/form": html(form)}
    neighbour.routes["/frame"] = html(running("neighbour", site, neighbour))
    sites = site, other, neighbour

    tab = browser.new_page()
    tab.goto(site.url)
    for _ in range(1200):
        if reports(*sites) == 9 and "/posted" in site.targets:
            break
        tab.wait_for_timeout(50)
    tab.close()
    expected = traffic(*sites)
    assert reports(*sites) == 9
    for each in sites:
        each.log.clear()

    assert run.crawl("scrape", site.url, css="body", render="always", header="X-Key: secret").code == 0
    assert traffic(*sites) == expected
    with_header = {asked.target for each in sites for asked in each.log if asked.headers["X-Key"]}
    by_the_page = {
        each for each in with_header if "own" in each or each.startswith(("/report?by=page", "/report?by=w"))
    }
    assert with_header - by_the_page == {"/robots.txt", "/", "/worker.js"}
    assert {"/closed?by=own-plain", "/sets?by=own-omit", "/closed?own"} <= by_the_page


@pytest.mark.parametrize(("policy", "challenge"), [("no-referrer", "Basic"), ("origin", 'Digest nonce="n",')])
def test_the_password_goes_only_with_what_the_page_itself_requests(serve, run, policy, challenge):
    site, other = serve({}), serve({"/hop": ROUTES["/hop"]}, host="127.0.0.2")
    private = script("fetch('/leak')")
    denied = Answer("", status=401, headers={"WWW-Authenticate": f'{challenge} realm="x"'})
    pages = {
        "/": html(
            f"<script src=/private.js></script><iframe src=/own></iframe>"
            f"<script src={other.url}/hop?to={site.url}/bounced></script>"
            "<script>onload = () => document.body.insertAdjacentHTML('beforeend', "
            f"'<iframe src={other.url}/frame></iframe>')</script>",
            f"<meta name=referrer content={policy}>",
        ),
        "/own": html("<script>fetch('/own-data')</script>"),
        "/private.js": private,
    }
    site.routes["*"] = lambda asked: pages.get(asked.target, "") if asked.headers["Authorization"] else denied
    other.routes["/frame"] = html(f"<script src={site.url}/private.js></script><iframe src={site.url}/framed></iframe>")
    run.crawl("scrape", site.url.replace("//", "//ann:secret@"), css="body", render="always")
    signed = sorted(a.target for a in site.log if a.headers["Authorization"] and a.target != "/robots.txt")
    assert signed == ["/", "/leak", "/own", "/own-data", "/private.js"]
    assert {"/bounced", "/framed"} <= set(site.targets)
    assert "/leak" not in other.targets  # the frame did not get the page's copy of the script


def test_same_site_holds_for_cookies_that_the_crawl_got_without_the_browser(serve, run):
    site, other = serve({}), serve({}, host="127.0.0.2")
    page = html(f"<script>fetch('/own')</script><iframe src={other.url}/frame></iframe>")
    site.routes |= {"/": moved("/page", **COOKIES), "/page": page}
    other.routes["/frame"] = html(f"<script src={site.url}/foreign></script>")
    run.crawl("scrape", site.url, css="body", render="always")
    sent = {asked.target: cookies(asked) for asked in site.log}
    assert sent["/own"] == {"strict=1", "lax=1", "none=1", "default=1"}
    assert sent["/foreign"] == set()


def test_the_crawl_gets_the_cookies_that_a_page_sets_and_deletes(serve, run):
    code = """document.cookie = 'old=; max-age=0'; document.cookie = 'script=1';
        fetch('/renew').then(() => fetch('/own'))"""
    routes = {
        "/": Answer(html(f"<a href=/next>on</a><script>{code}</script>"), headers={"Set-Cookie": "old=1"}),
        "/renew": Answer(headers={"Set-Cookie": "session=2; HttpOnly", "set-cookie": "part=3; Secure; Partitioned"}),
        "/next": html(),
    }
    site = serve(routes)
    run.crawl("follow", site.url, render="always")
    assert [cookies(asked) for asked in site.log if asked.target == "/own"] == [{"script=1", "session=2", "part=3"}]
    assert (site.log[-1].target, cookies(site.log[-1])) == ("/next", {"script=1", "session=2"})


def test_sockets_beacons_pop_ups_and_service_workers_get_no_network(serve, run):
    with socket.socket(type=socket.SOCK_DGRAM) as udp, socket.create_server(("127.0.0.1", 0)) as tcp:
        udp.bind(("127.0.0.1", 0))
        stun, port = (f"127.0.0.1:{each.getsockname()[1]}" for each in (udp, tcp))
        code = f"""new WebSocket("ws://{port}"); navigator.sendBeacon("/beacon"); open("/popup");
            new EventSource("/events");
            ServiceWorkerContainer.prototype.register.call(navigator.serviceWorker, "/sw.js");
            const urls = ["stun:{stun}", "turn:{port}?transport=tcp"];
            const peer = new RTCPeerConnection({{iceServers: [{{urls, username: "a", credential: "b"}}]}});
            peer.createDataChannel("x"); peer.setLocalDescription();
            setTimeout(() => fetch("/end"), 1500)"""
        site = serve({"/": html(f"<script>{code}</script>"), "*": script("")})
        run.crawl("follow", site.url, render="always")
        assert site.targets == ["/", "/end"]
        for listener, receive in ((udp, lambda: udp.recv(99)), (tcp, tcp.accept)):
            listener.setblocking(False)
            with pytest.raises(BlockingIOError):
                receive()


CHANGES = """const at = (name) => "/" + name, post = (name, more) => fetch(at(name), {method: "POST", ...more});
    for (const method of ["PUT", "PATCH", "DELETE"]) fetch(at("change"), {method});
    post("change", {headers: {"X-HTTP-Method-Override": "delete"}});
    post("change?_method=PUT");
    post("change", {body: new URLSearchParams({a: 1, _method: "delete"})});
    post("change", {body: JSON.stringify({_method: "patch"})});
    const form = new FormData(); form.set("_method", "DELETE"); post("change", {body: form});
    post("read", {body: "q=delete"})"""
BUTTONS = """<button class=saved-search-pin onclick="post('pressed')"></button>
    <button class=search-button onclick="post('pressed')">Archive</button>
    <input class=saved-search-name oninput="post('typed')">
    <button aria-label="Open search" onclick="box.hidden = false"></button>
    <input id=box hidden placeholder="Search the docs" oninput="post('index')">"""


@pytest.mark.parametrize("option", [{"render": "always"}, {"verify": "yes"}])
def test_nothing_is_done_to_a_site(serve, run, option):
    site = serve({"/": html(f"{BUTTONS}<script>{CHANGES}</script>"), "*": text("")})
    run.crawl("mirror", site.url, **option)
    assert sorted((a.method, a.target) for a in site.log if a.method != "GET") == [
        ("POST", "/index"),
        ("POST", "/read"),
    ]
    assert not any(target.startswith("/change") for target in site.targets)


def test_a_repair_sends_nothing_for_another_sites_frame_and_keeps_to_cors(serve, run):
    site, other = serve({"/me": text("private"), "*": text("")}), serve(dict(ROUTES), host="127.0.0.2")
    own = f"""const at = (name) => "{other.url}/" + name, how = {{method: "POST", headers: {{"x-a": "1"}}}};
        fetch(at("cors"), how).catch(() => {{}}); fetch(at("closed"), how).catch(() => {{}})"""
    sandboxed = f"<script>fetch('{site.url}/' + 'sandboxed', {{mode: 'no-cors'}}).catch(() => 0)</script>"
    site.routes["/"] = html(
        f"<h1>private</h1><iframe src={other.url}/frame></iframe><script>{own}</script>"
        f'<iframe sandbox=allow-scripts srcdoc="{sandboxed}"></iframe>'
    )
    other.routes["/frame"] = html(
        f"""<script>fetch("{site.url}/" + "forged", {{method: "POST"}});
        parent.fetch("{other.url}/" + "report?" + parent.document.querySelector("h1").textContent)</script>"""
    )
    copy = run.crawl("mirror", site.url, verify="yes", header="X-Key: secret")
    assert site.targets == ["/"]
    assert sorted((asked.method, asked.target) for asked in other.log if asked.target != "/robots.txt") == [
        ("GET", "/frame"),
        ("OPTIONS", "/closed"),
        ("OPTIONS", "/cors"),
        ("POST", "/cors"),
    ]
    assert [row["detail"] for row in copy.table("verify.csv")] == [
        f"POST {other.url}/closed (its host does not let the page read it (CORS))"
    ]


def test_a_page_shares_cookies_with_its_own_domain_and_a_third_party_keeps_none(serve, run):
    www, api, frame = "http://www.shop.test/", "http://api.shop.test/", "http://127.0.0.2/"
    page = html(f"<script>fetch('{api}', {{credentials: 'include'}})</script><iframe src={frame}></iframe>")
    given = {"Set-Cookie": "third=1; SameSite=None; Secure"}
    proxy = serve(
        {
            www: Answer(page, headers={"Set-Cookie": "wide=1; Domain=shop.test; SameSite=Strict"}),
            frame: Answer(html("<script>fetch('/again')</script>"), headers=given),
        }
    )
    run.crawl("scrape", www, css="body", render="always", proxy=proxy.url, private="yes")  # no name is looked up
    sent = {asked.target: cookies(asked) for asked in proxy.log}
    assert (sent[api], sent[f"{frame}again"]) == ({"wide=1"}, set())


def test_a_frame_that_navigates_the_page_gets_no_header_sent(serve, run):
    site, other = serve({"*": html()}), serve({}, host="127.0.0.2")
    other.routes["/"] = html(
        f"<meta name=referrer content=no-referrer><script>top.location = '{site.url}/forged'</script>"
    )
    site.routes["/"] = html(f"<h1>1</h1><iframe sandbox='allow-scripts allow-top-navigation' src={other.url}></iframe>")
    run.crawl("scrape", site.url, css="h1", render="always", header="X-Key: secret")
    assert site.targets == ["/"]
    run.crawl("scrape", site.url, out="paged", css="h1", render="always", paginate="yes", header="X-Key: secret")
    assert [asked.headers["X-Key"] for asked in site.log if asked.target == "/forged"] == [None]


def test_odd_requests_and_answers_reach_the_page(serve, run):
    code = """const old = new XMLHttpRequest(); old.open("GET", "/odd", false); old.send();
        new SharedWorker("/shared.js").port.onmessage = async ({data}) => {
            const echoed = await fetch("/echo", {method: "POST", body: new Blob([new Uint8Array([255, 0, 1])])});
            document.title = [old.status, old.responseText, data, ...new Uint8Array(await echoed.arrayBuffer())] };
        setTimeout(() => {}, 2000)"""
    routes = {
        "/": html(f"<script>{code}</script>"),
        "/odd": Answer("odd", status=299, headers={"X-Name": "\xe9"}),
        "/shared.js": script("onconnect = async ({ports}) => ports[0].postMessage(await (await fetch('/odd')).text())"),
        "/echo": lambda asked: Answer(asked.body),
    }
    assert run.crawl("follow", serve(routes).url, render="always").column("title") == ["299,odd,odd,255,0,1"]
