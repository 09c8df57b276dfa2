"""TLS, proxies, name look-ups, and the headers that only some hosts get."""

import asyncio
import gzip
import socket
import ssl
import threading

import pytest
import trustme
from scrapy.exceptions import CannotResolveHostError, DownloadFailedError

from tests.support.sites import Answer, html, moved
from tests.support.wire import Downloads, Socks, Wire, answer
from webcrawl.fetching import names
from webcrawl.messages.errors import OptionError
from webcrawl.options.table import Options


def serving(certificate, *, with_chain=True):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    pems = [certificate.private_key_pem, *certificate.cert_chain_pems[: None if with_chain else 1]]
    with trustme.Blob(b"".join(pem.bytes() for pem in pems)).tempfile() as file:
        context.load_cert_chain(file)
    return context


def everything_stored(result):
    files = (file for file in result.out.rglob("*") if file.is_file())
    return b"".join(gzip.decompress(f.read_bytes()) if f.suffix == ".gz" else f.read_bytes() for f in files)


def test_a_missing_intermediate_is_named_and_can_be_given(tmp_path):
    middle = (root := trustme.CA()).create_child_ca()
    root.cert_pem.write_to_path(tmp_path / "root.pem")
    middle.cert_pem.write_to_path(tmp_path / "middle.pem")
    with Wire(answer(b"in"), serving(middle.issue_cert("127.0.0.1"), with_chain=False)) as wire:
        with (
            Downloads(tmp_path, ca_file=tmp_path / "root.pem") as download,
            pytest.raises(DownloadFailedError) as raised,
        ):
            download(wire.url)
        with Downloads(tmp_path, ca_file=tmp_path / "middle.pem") as download:
            assert download(wire.url).certificate.startswith(b"\x30")
    assert "intermediate" in str(raised.value)


@pytest.mark.filterwarnings("ignore:ssl.TLSVersion")
def test_insecure_reaches_an_old_server_unless_a_setting_forbids_it(tmp_path):
    old = serving(trustme.CA().issue_cert("127.0.0.1"))
    old.set_ciphers("ALL:@SECLEVEL=0")
    old.minimum_version = old.maximum_version = ssl.TLSVersion.TLSv1
    with Wire(answer(b"in"), old) as wire:
        with Downloads(tmp_path, insecure=True) as download:
            assert download(wire.url).body == b"in"
        strict = {"DOWNLOAD_TLS_MIN_VERSION": "TLSv1.2"}
        with Downloads(tmp_path, strict, insecure=True) as download, pytest.raises(DownloadFailedError):
            download(wire.url)


def test_a_socks_proxy_gets_the_name_and_its_password_is_kept_nowhere(serve, run):
    (authority := trustme.CA()).cert_pem.write_to_path(run.folder / "ca.pem")
    site = serve({"/": html("<title>in</title>")}, tls=serving(authority.issue_cert("hidden.test")))
    with Socks(site.server_port, ("ann", "hush/#@word")) as proxy:
        url = f"socks5://ann:hush/#@word@{proxy.address}"
        result = run.crawl("mirror", "https://hidden.test/", proxy=url, ca_file="ca.pem", warc="yes")
        refused = run("get", "https://hidden.test/", "--proxy", url.replace("word", "wrong"), "--delay", "0")
    assert (result.column("title"), set(proxy.names), site.log[0].target) == (["in"], {"hidden.test"}, "/robots.txt")
    assert "Proxy-Authorization" not in site.log[-1].headers
    assert b"hush" not in everything_stored(result) + (result.stderr + refused.stderr).encode()
    assert (refused.code, "authentication failure" in refused.stderr) == (1, True)


def test_the_environment_gives_a_proxy_with_no_scheme_and_the_credentials_that_the_option_lacks(serve, run):
    proxy = serve({"*": html()})
    place = proxy.url.removeprefix("http://")
    run.env["all_proxy"] = f"ann:pw@{place}"
    for words in ([], ["--proxy", place]):
        proxy.log.clear()
        assert run("get", "http://127.0.0.9/", "--delay", "0", *words).code == 0
        assert proxy.log[-1].headers["Proxy-Authorization"] == "Basic YW5uOnB3"


def test_a_proxy_that_cannot_be_used_is_not_passed_over(serve, run):
    site = serve({"*": html()})
    run.env["all_proxy"] = "socks4://ann:hush@127.0.0.1:1"
    result = run("get", site.url, "--delay", "0")
    assert (result.code, site.log, "all_proxy" in result.stderr, "hush" in result.stderr) == (1, [], True, False)


def test_a_header_goes_to_the_start_host_alone_and_is_kept_nowhere(serve, run):
    other = serve({"*": html()}, host="127.0.0.2")
    page = Answer(html(f"<img src=/away><img src={other.url}/a>"), headers={"Set-Cookie": "b=2"})
    site = serve({"/": page, "/away": moved(f"{other.url}/b")})
    result = run.crawl("mirror", site.url, header="x-pass: hush\nCookie: a=1", warc="yes")
    assert ({asked.headers["X-Pass"] for asked in site.log}, site.log[-1].headers["Cookie"]) == ({"hush"}, "a=1; b=2")
    assert (sorted(other.targets), {asked.headers["X-Pass"] for asked in other.log}) == (["/a", "/b"], {None})
    assert b"hush" not in everything_stored(result)


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("header", "Bearer hush", "Name: value"),
        ("header", "X-Key:", "never stored"),
        ("proxy", "ftp://ann:hush/@host", "socks5://"),
        ("proxy", "ann:hush@host:port", "socks5://"),
        ("ca_file", "missing.pem", "No such file"),
        ("ca_file", __file__, "PEM"),
    ],
)
def test_a_bad_value_is_explained_without_its_secret(name, value, words):
    with pytest.raises(OptionError, match=words) as raised:
        Options.read({name: value})
    assert "hush" not in str(raised.value)


@pytest.fixture
def slow_names(monkeypatch):
    def getaddrinfo(host, *_, **__):
        if host.startswith("slow"):
            released.wait()
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", ("127.0.0.1", 0))]

    released = threading.Event()
    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    yield
    released.set()


def test_slow_names_hold_up_no_other(slow_names):
    async def look_up_all():
        slow = [asyncio.ensure_future(names.look_up(f"slow{n}.test")) for n in range(100)]
        await asyncio.sleep(0)
        return await asyncio.wait_for(names.look_up("quick.test"), 60), any(each.done() for each in slow)

    assert asyncio.run(look_up_all()) == (["127.0.0.1"], False)


def test_a_look_up_is_given_up_after_dns_timeout(slow_names, tmp_path):
    with Downloads(tmp_path, {"DNS_TIMEOUT": 0.01}) as download, pytest.raises(CannotResolveHostError):
        download("http://slow.test/")
