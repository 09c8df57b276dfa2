import pytest

from tests.support.sites import Answer, html
from webcrawl.fetching.jar import MOST_PER_DOMAIN, Jar, read_cookies_txt

HERE = "http://www.shop.co.uk/a/page"


@pytest.mark.parametrize(
    ("lines", "url", "sent"),
    [
        (["a=1"], "http://www.shop.co.uk:81/a", "a=1"),
        (["a=1"], "http://www.shop.co.uk/ab", ""),
        (["a=1"], "http://sub.www.shop.co.uk/a/", ""),
        (["a=1; Domain=.SHOP.co.uk; Path=/"], "http://shop.co.uk", "a=1"),
        (["a=1; domain=shop.co.uk"], "http://myshop.co.uk/a/", ""),
        (["a=1; Domain=co.uk", "b=2; Domain=other.co.uk"], "http://other.co.uk/a/", ""),
        (["a=1; Secure"], HERE, ""),
        (["a=1; Secure"], HERE.replace("http", "https"), "a=1"),
        (["a=1; Path=/", "b=2; Path=/a/", "c=3; Path=nonsense"], HERE, "b=2; c=3; a=1"),
        (["a=1", "b=2", "a=3"], HERE, "a=3; b=2"),
        (["a=1", "a=2; Domain=www.shop.co.uk"], HERE, "a=2"),
        (["a=1", "a=; Max-Age=0"], HERE, ""),
        (["a=1", "a=x; expires=Thu, 01-Jan-70 00:00:00 GMT", "b=1; Expires=Sun Nov  6 08:49:37 1994"], HERE, ""),
        (["a=1; Max-Age=60; Expires=Thu, 01 Jan 1970 00:00:00 GMT", "b=2; Expires=never"], HERE, "a=1; b=2"),
        (['a = "x, y" ; Version=1', "$b={=}", "bare", "c=\xe9"], HERE, 'a="x, y"; $b={=}; bare; c=\xe9'),
    ],
)
def test_what_is_sent_back(lines, url, sent):
    jar = Jar()
    jar.accept([line.encode("latin-1") for line in lines], HERE)
    assert jar.header_for(url) == sent.encode("latin-1")


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1", "[::1]"])
def test_a_host_with_no_registered_domain_keeps_its_own_cookies(host):
    jar = Jar()
    jar.accept([b"a=1", f"b=2; Domain={host}".encode(), b"c=3; Domain=0.0.1"], f"http://{host}/")
    assert (jar.header_for(f"http://{host}/"), {cookie.domain for cookie in jar}) == (b"a=1; b=2", {host})


def test_a_cookie_for_each_page_does_not_push_out_the_session():
    jar = Jar()
    jar.accept([b"session=1; Path=/", *(b"seen=1; Path=/p%d" % n for n in range(500))], HERE)
    assert (len(list(jar)), jar.header_for(HERE)) == (MOST_PER_DOMAIN, b"session=1")


def test_http_only_lines_are_cookies():
    cookies = read_cookies_txt("# note\n#HttpOnly_.a.test\tTRUE\t/\tFALSE\t0\ta\t1\na.test\tFALSE\t/\tFALSE\t0\tb\t2")
    assert [(cookie.name, cookie.http_only) for cookie in cookies] == [("a", True), ("b", False)]


def test_scripts_do_not_see_an_http_only_cookie(serve, run, chromium):
    page = html("<script>document.title = `[${document.cookie}]`</script>")
    site = serve(
        {
            "/": Answer(
                page, headers={"Set-Cookie": "s=1; HttpOnly", "set-cookie": "t=2", "SET-COOKIE": "u=\xe9; HttpOnly"}
            )
        }
    )
    assert run.crawl("follow", site.url, render="always").column("title") == ["[t=2]"]
