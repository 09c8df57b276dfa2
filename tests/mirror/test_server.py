import http.client
import threading
from contextlib import closing

from tests.support.sites import Answer, html
from webcrawl.mirror.serving.server import listen


def test_only_loopback_names_and_allowed_ones_are_answered(serve, run):
    copy = run.crawl("mirror", serve({"/": html("the payroll")}).url).out
    answered = ["localhost", "LocalHost.:81", "docs.localhost", "127.0.0.1:9", "[::1]:80", "box.example:8443"]
    refused = ["stranger.example", "localhost.stranger.example", "127.0.0.1.stranger.example", "a@localhost", ""]
    with listen(copy, 0, ["Box.example"]) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()

        def shows_it(host):
            with closing(http.client.HTTPConnection("127.0.0.1", server.server_port)) as connection:
                connection.request("GET", "/", headers={"Host": host})
                return b"the payroll" in connection.getresponse().read()

        shown = list(filter(shows_it, answered + refused))
        server.shutdown()
    assert shown == answered


def test_neither_a_web_page_nor_another_sites_frame_may_read_a_signed_in_copy(serve, run):
    other = serve({"/frame.html": html("a widget")})
    home = Answer(html(f"<iframe src={other.url}/frame.html></iframe>"), headers={"Access-Control-Allow-Origin": "*"})
    site = serve({"/": home})
    targets = ["/", f"/site/127.0.0.1_{site.server_port}/index.html"]
    targets += [
        f"/.webcrawl/{other.url.replace(':/', '')}/frame.html",
        f"/site/127.0.0.1_{other.server_port}/frame.html",
    ]

    def sandboxed(**options):
        with listen(run.crawl("mirror", site.url, **options).out, 0) as server:
            threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
            replies = []
            for target in targets:
                with closing(http.client.HTTPConnection("127.0.0.1", server.server_port)) as connection:
                    connection.request("GET", target)
                    replies.append(connection.getresponse())
            server.shutdown()
        assert {(each.status, each.headers["Access-Control-Allow-Origin"]) for each in replies} == {(200, None)}
        return ["sandbox" in each.headers.get("Content-Security-Policy", "") for each in replies]

    assert sandboxed() == [False] * 4
    assert sandboxed(header="X-Key: a") == [False, False, True, True]


def test_in_chromium_another_sites_frame_reads_a_public_copy_and_not_a_signed_in_one(serve, run, browser):
    script = """let framing = "refused";
        try { framing = parent.document.querySelector("h1").textContent } catch {}
        fetch("/").then(reply => reply.ok && "read", () => "refused").then(it => document.title = `${framing} ${it}`)"""
    other = serve({"/frame.html": html(f"<script>{script}</script>")})
    site = serve({"/": html(f"<h1>payroll</h1><iframe src={other.url}/frame.html></iframe>")})

    def seen_by_frame(**options):
        with listen(run.crawl("mirror", site.url, **options).out, 0) as server:
            threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
            (tab := browser.new_page()).goto(server.addresses.local)
            (frame := tab.frames[1]).wait_for_function("() => /(read|refused)$/.test(document.title)")
            server.shutdown()
            return frame.title()

    assert (seen_by_frame(), seen_by_frame(header="X-Key: a")) == ("payroll read", "refused refused")
