"""Where a secret may go on the network, and that it reaches neither the disk nor the terminal."""

import base64
import gzip
import socket
import ssl
import urllib.request

import pytest
import trustme

from tests.fetching.http.test_routes import serving
from tests.support.sites import Answer, Site, html, linking, tree
from tests.support.wire import Socks
from webcrawl.mirror.serving.server import served_for_inspection
from webcrawl.store.database import Store

KEY = "k-8f3a91d2e7c04b65"


class BothSchemes(Site):
    """https and http at one port, as a host has them at 443 and 80. `plain` has the bytes that came unencrypted."""

    def __init__(self, routes, tls):
        self.tls, self.plain = tls, []
        super().__init__(routes)
        self.address = self.url.removeprefix("http://")

    def finish_request(self, request, client_address):
        if not (first := request.recv(4096, socket.MSG_PEEK)).startswith(b"\x16"):
            self.plain.append(first)
            super().finish_request(request, client_address)
            return
        if not self.tls:
            return
        try:
            with self.tls.wrap_socket(request.dup(), server_side=True) as secure:
                super().finish_request(secure, client_address)
        except OSError:
            return


@pytest.fixture
def both(run):
    (authority := trustme.CA()).cert_pem.write_to_path(run.folder / "ca.pem")
    site = BothSchemes({"*": html()}, serving(authority.issue_cert("127.0.0.1")))
    yield site
    site.close()


def places_holding(text, result):
    files = [file for file in result.out.rglob("*") if file.is_file()]
    contents = {file.name: (gzip.decompress if file.suffix == ".gz" else bytes)(file.read_bytes()) for file in files}
    with Store(result.out) as store:
        digests = [digest for (digest,) in store.db.execute("SELECT digest FROM bodies")]
        contents["stored bodies"] = b"".join(map(store.bodies.read, digests))
    contents["terminal"] = (result.stdout + result.stderr).encode()
    return sorted(name for name, content in contents.items() if text.encode() in content)


def test_once_https_works_a_link_to_http_gets_no_secret(run, both):
    both.routes["/"] = linking(f"http://{both.address}/old")
    both.routes["/old"] = Answer(status=401, headers={"WWW-Authenticate": 'Basic realm="r"'})
    run.crawl("follow", f"ann:tea-for-two@{both.address}", header=f"X-Key: {KEY}", ca_file="ca.pem")
    sent = {each.target: (bool(each.headers["Authorization"]), each.headers["X-Key"]) for each in both.log}
    assert (sent["/"], sent["/old"]) == ((True, KEY), (False, None))
    assert both.plain
    assert KEY.encode() not in b"".join(both.plain)


@pytest.mark.parametrize("robots", ["obey", "ignore"])
def test_a_refused_certificate_is_an_error_and_http_is_not_tried(run, both, robots):
    result = run.crawl("follow", both.address, robots=robots)
    assert (result.code, "certificate" in result.stderr, both.plain) == (1, True, [])


def test_a_failed_handshake_is_an_error_and_http_is_not_tried(run, both):
    both.tls.maximum_version = ssl.TLSVersion.TLSv1_2
    result = run(*run.words("follow", both.address, ca_file="ca.pem"), "-s", "DOWNLOAD_TLS_MIN_VERSION=TLSv1.3")
    assert (result.code, "secure connection" in result.stderr, both.plain) == (1, True, [])


def test_a_server_on_this_machine_with_no_https_gets_the_header_also_when_resumed(serve, run):
    site = serve(tree(30, pause=0.02))
    address, options = site.url.removeprefix("http://"), {"header": f"X-Key: {KEY}", "concurrency": 1}
    assert run.crawl("follow", address, max_bytes=200, **options).code == 4
    assert run.crawl("follow", address, **options).code == 0
    assert ({asked.headers["X-Key"] for asked in site.log}, len(set(site.targets))) == ({KEY}, 30)


def test_another_server_with_no_https_is_crawled_only_without_secrets(serve, run):
    """The proxy on loopback leads every name to the site."""
    site = serve({"*": html()})
    with Socks(site.server_port, ("ann", "pw")) as proxy:
        through = {"proxy": f"socks5://ann:pw@{proxy.address}"}
        refused = run.crawl("follow", "plain.test", header=f"X-Key: {KEY}", **through)
        assert (refused.code, "http://plain.test/" in refused.stderr, site.log) == (1, True, [])
        assert run.crawl("follow", "plain.test", out="other", **through).column("url") == ["http://plain.test/"]


def test_over_http_a_password_waits_for_a_challenge_and_then_goes_unasked(serve, run):
    def guarded(asked):
        is_right = asked.headers["Authorization"] == "Basic " + base64.b64encode(b"ann:pw").decode()
        return linking("/a") if is_right else Answer(status=401, headers={"WWW-Authenticate": 'Basic realm="r"'})

    site = serve({"*": guarded})
    assert run.crawl("follow", site.url.replace("//", "//ann:pw@")).code == 0
    sent = [(asked.target, bool(asked.headers["Authorization"])) for asked in site.log]
    assert sent == [("/robots.txt", False), ("/", False), ("/", True), ("/a", True)]


def test_a_site_that_asked_for_digest_cannot_ask_for_basic(serve, run):
    def guarded(asked):
        if asked.target == "/" and asked.headers["Authorization"]:
            return linking("/a")
        scheme = "Digest" if asked.target == "/" else "Basic"
        return Answer(status=401, headers={"WWW-Authenticate": f'{scheme} realm="r", nonce="n"'})

    site = serve({"*": guarded})
    assert run.crawl("follow", site.url.replace("//", "//ann:pw@")).column("status") == [200, 401]
    assert {asked.headers.get("Authorization", "none").split()[0] for asked in site.log} == {"none", "Digest"}


def test_a_password_that_was_never_asked_for_is_mentioned(serve, run):
    result = run.crawl("follow", serve({"*": html()}).url.replace("//", "//ann:pw@"))
    assert "never asked for the password" in result.stderr


def test_what_a_site_repeats_is_withheld_and_the_rest_of_the_copy_is_as_sent(serve, run):
    def echo(asked):
        body = f"<p lang=en>Europe/London iphone15-pro Your key is {asked.headers['X-Key']}</p>"
        return Answer(html(body), headers={"X-Seen": asked.headers["X-Key"], "X-Total": "42"})

    header = f"X-Key: {KEY}\nCookie: lang=en; zone=Europe/London; viewed=iphone15-pro"
    result = run.crawl("mirror", serve({"/": echo}).url, header=header, warc="yes")
    (page,) = (content for name, content in result.files().items() if b"Your key" in content)
    assert b"<p lang=en>Europe/London iphone15-pro Your key is WITHHELD</p>" in page
    assert (places_holding(KEY, result), "crawl.warc.gz" in places_holding("X-Total: 42", result)) == ([], True)


def test_a_cookie_that_a_script_repeats_is_withheld_and_the_copy_still_answers(serve, run, chromium):
    script = """const key = document.cookie.split("=")[1];
        fetch("/notes?who=" + encodeURIComponent(key) + "&page=1", {headers: {"X-Member": key}});
        fetch("/renew", {method: "POST", body: JSON.stringify({key, coded: btoa(key)})});
        fetch(`/members/${key}/notes`);
        new Image().src = "/seen.gif?who=" + key; shown.append(key)"""
    routes = {
        "/notes": Answer('["a note"]', "application/json"),
        f"/members/{KEY}/notes": Answer('["my note"]', "application/json"),
        "/renew": lambda a: Answer(a.body, "application/json"),
    }
    site = serve({"/": html(f"<h1 id=shown></h1><script>{script}</script>"), **routes})
    (run.folder / "cookies.txt").write_text(f"127.0.0.1\tFALSE\t/\tFALSE\t0\tmember\t{KEY}\n")
    result = run.crawl("mirror", site.url, render="always", cookies="cookies.txt", warc="yes")
    assert "/renew" in site.targets
    assert places_holding(KEY, result) + places_holding(base64.b64encode(KEY.encode()).decode(), result) == []
    with served_for_inspection(result.out) as addresses:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"{addresses.local}/notes?who=undefined&page=1") as reply:
            assert reply.read() == b'["a note"]'
        fetched = urllib.request.Request(
            f"{addresses.local}/members/undefined/notes", None, {"Sec-Fetch-Dest": "empty"}
        )
        with opener.open(fetched) as reply:
            assert reply.read() == b'["my note"]'


@pytest.mark.parametrize("name", ["api_key", "partner"])
def test_a_key_in_the_start_address_is_not_shown_and_the_crawl_can_be_repeated(serve, run, name):
    site = serve({"/list": linking(*(f"/item?{name}={KEY}&n={n}" for n in range(40)), f"/gone?{name}={KEY}")})
    site.routes["/item"] = lambda asked: html(asked.target[-2:])
    result = run(*run.words("follow", f"{site.url}/list?{name}={KEY}"), "-L", "DEBUG")
    assert ("/gone" in (report := (result.out / "report.html").read_text()), KEY[2:10] in report) == (True, False)
    assert (f"{name}=WITHHELD" in result.stderr, KEY in result.stderr) == (True, False)
    assert run("recrawl", result.out).code == 0


def test_a_failure_does_not_show_the_key_in_the_start_address(serve, run):
    url = f"{serve({}).url}/list?api_key={KEY}"
    for result in (run.crawl("follow", url), run("get", url)):
        assert (result.code, "/list" in result.stderr, KEY in result.stderr) == (1, True, False)


def test_an_outage_of_https_does_not_move_a_stored_crawl_to_http(run, both):
    assert run.crawl("follow", both.address, ca_file="ca.pem").code == 0
    both.tls = None
    update = run.crawl("follow", both.address, ca_file="ca.pem")
    assert (update.code != 0, both.plain) == (True, [])


def test_an_id_that_is_both_in_the_address_and_in_a_cookie_stays_in_a_rendered_page(serve, run, chromium):
    script = f"fetch('/data/{KEY}').then(r => r.json()).then(item => shown.append('Article ' + item.id))"
    page = Answer(html(f"<h1 id=shown></h1><script>{script}</script>"), headers={"Set-Cookie": f"viewed={KEY}; Path=/"})
    site = serve({f"/item/{KEY}": page, f"/data/{KEY}": Answer(f'{{"id": "{KEY}"}}', "application/json")})
    result = run.crawl("mirror", f"{site.url}/item/{KEY}", render="always")
    assert (bool(places_holding(f"Article {KEY}", result)), places_holding("WITHHELD", result)) == (True, [])


def test_check_shows_no_key_on_the_terminal_or_in_its_formats_for_ci(serve, run):
    site = serve({"/list": linking(f"/gone?partner={KEY}")})
    words = run.words("check", f"{site.url}/list?partner={KEY}")
    result = run(*words, "-O", "found.sarif:sarif", "-O", "found.xml:junit")
    written = [(run.folder / name).read_text() for name in ("found.sarif", "found.xml")]
    for text in (result.stdout + result.stderr, *written):
        assert ("/gone?partner=WITHHELD" in text, KEY in text) == (True, False)


def test_get_shows_no_key_when_it_names_a_missing_picture(serve, run):
    site = serve({"/": html(f"<img src='/gone.png?partner={KEY}'>")})
    result = run("get", f"{site.url}/?partner={KEY}", "--single", "page.html")
    assert ("/gone.png?partner=WITHHELD" in result.stderr, KEY in result.stderr) == (True, False)
