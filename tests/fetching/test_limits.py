import asyncio
import itertools
import time

import pytest

from tests.support.sites import Answer, html, linking, moved
from webcrawl.fetching.address_guard import AddressGuard
from webcrawl.fetching.failures import SkippedError


def test_bad_responses_end_with_a_reason_and_leave_no_file(serve, run):
    def drip(_):
        return Answer(time.sleep(0.1) or b"x" for _ in itertools.count())

    bad = {
        "/drip": (drip, "too slowly"),
        "/silent": (Answer(pause=3), "timeout"),
        "/short": (lambda _: Answer([b"half"], headers={"Content-Length": "99"}), "cut short"),
        "/endless": (lambda _: Answer(itertools.repeat(bytes(2**16)), "image/png"), "max_size"),
        "/events": (lambda _: Answer(itertools.repeat(b"data:\n\n"), "text/event-stream"), "no end"),
        "/local": (moved("file:///etc/passwd"), "not a web address"),
    }
    routes = {"/": linking(*bad, "/plain"), "/plain": Answer(html("kept"), headers={"Content-Encoding": "gzip"})}
    result = run.crawl(
        "mirror", serve(routes | {path: route for path, (route, _) in bad.items()}).url, max_size="3MB", timeout=1
    )
    for path, (_, reason) in bad.items():
        assert reason in result.item(path)["reason"]
    assert (result.code, sorted(name.partition("/")[2] for name in result.files())) == (4, ["index.html", "plain.html"])
    assert not list(result.out.glob("bodies/*"))


def test_a_page_too_large_to_parse_is_saved_and_mentioned(serve, run):
    body = linking("/never") + " " * 2**25
    site = serve({"/": body})
    result = run.crawl("mirror", site.url)
    assert (site.targets, list(result.files().values())) == (["/"], [body.encode()])
    assert "larger than 32 MB" in result.stderr


class StandInResolver:
    def __init__(self, **answers):
        self.answers = answers

    async def __call__(self, host):
        return self.answers[host].split()


def is_refused(guard, host):
    async def reach():
        await (guard.resolve(host) if host.isalpha() else guard.check(host))

    try:
        asyncio.run(reach())
    except SkippedError:
        return True
    return False


@pytest.mark.parametrize(
    "host", ["127.0.0.1", "10.1.2.3", "169.254.1.1", "0.0.0.0", "::1", "::ffff:10.0.0.1", "fd00::1", "inner", "both"]
)
def test_a_public_crawl_stays_public(host):
    resolver = StandInResolver(public="93.184.216.34", inner="192.168.0.1", both="93.184.216.34 127.0.0.1")
    assert is_refused(AddressGuard(["http://public/"], is_open=False, look_up=resolver), host)
    assert not is_refused(AddressGuard(["http://public/"], is_open=True, look_up=resolver), host)
    assert not is_refused(AddressGuard(["http://inner/"], is_open=False, look_up=resolver), host)


def test_a_start_host_cannot_turn_private_or_open_the_way_for_others():
    resolver = StandInResolver(public="93.184.216.34", inner="192.168.0.1")
    guard = AddressGuard(["http://public/", "http://inner/"], is_open=False, look_up=resolver)
    assert [is_refused(guard, host) for host in ("public", "inner", "10.0.0.1")] == [False, False, True]
    resolver.answers["public"] = "127.0.0.1"
    assert is_refused(guard, "public")


def test_a_page_from_a_public_address_cannot_lead_to_loopback(serve, run):
    """The proxy on loopback plays the public site, so nothing leaves the machine."""
    inner = serve({"*": html()})
    page = html(f"<img src={inner.url}/a><img src=http://localhost:{inner.server_port}/b><img src=/hop>")
    proxy = serve({"/": page, "/hop": moved(f"{inner.url}/c")})
    run.env |= {"http_proxy": proxy.url, "no_proxy": "127.0.0.1,localhost"}
    result = run.crawl("mirror", "http://93.184.216.34/")
    assert (result.code, inner.log) == (0, [])
    assert all("private=yes" in result.item(path)["reason"] for path in ("/a", "/b", "/c"))
    assert run("export", "out", "hosts").stdout == "http://93.184.216.34/\n"
