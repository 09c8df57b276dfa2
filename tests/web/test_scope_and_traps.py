import re

import pytest

from webcrawl.web import calendars, traps
from webcrawl.web.scope import Scope


@pytest.mark.parametrize(
    ("url", "narrowest"),
    [
        ("https://www.a.test/docs/x", "path"),
        ("http://a.test/docs-old/", "host"),
        ("http://blog.a.test/", "domain"),
        ("http://a.test:81/docs/", "domain"),
        ("http://nota.test/docs/", "any"),
    ],
)
def test_the_four_scopes(url, narrowest):
    extents, inside = ["path", "host", "domain", "any"], []
    for extent in extents:
        scope = Scope(extent)
        scope.add_start("http://a.test/docs/intro")
        inside += [] if scope.page_verdict(url) else [extent]
    assert inside == extents[extents.index(narrowest) :]


def test_deny_beats_allow_and_neither_touches_assets():
    scope = Scope("any", allow=[re.compile("a")], deny=[re.compile("b")])
    assert [str(scope.page_verdict(f"http://h/{name}")) for name in ("a", "ab", "c")] == [
        "None",
        "matches deny",
        "does not match allow",
    ]
    assert scope.asset_verdict("http://h/b") is None


@pytest.mark.parametrize(
    "path",
    [
        "/logout",
        "/users/sign_out",
        "/wp-login.php?action=logout&n=1",
        "/?logout",
        "/index.php?title=Special:UserLogout",
    ],
)
def test_a_sign_out_address_is_avoided_only_when_there_is_a_session(path):
    assert traps.trap_reason(f"http://h.test{path}", signed_in=True) == traps.SIGN_OUT
    assert traps.trap_reason(f"http://h.test{path}") is None


@pytest.mark.parametrize(
    "path", ["/w/index.php?title=A&action=edit", "/posting.php?mode=reply&t=1", "/login?next=/a", "/p?a=1&a=1&a=1&a=1"]
)
def test_traps(path):
    assert traps.trap_reason(f"http://h.test{path}")


@pytest.mark.parametrize(("path", "step"), [("/en/x/en/x/en/x/en/", "x/en/"), ("/x/x/x/x/x/x/x", "/x")])
def test_a_path_that_repeats_itself_is_a_trap_once_it_leads_to_a_longer_one(path, step):
    url = f"http://h.test{path}"
    assert traps.trap_reason(url, referrer=url.removesuffix(step)) is None
    assert traps.trap_reason(f"{url}/2", referrer=url) is None
    assert traps.trap_reason(url + step, referrer=url)


@pytest.mark.parametrize(
    "path",
    [
        "/blog/how-to-logout",
        "/docs/logout.html",
        "/search?q=logout",
        "/history",
        "/edit/intro",
        "/login",
        "/t/1/1/1/1.png",
        "/?action=view",
    ],
)
def test_real_pages_are_no_traps(path):
    assert traps.trap_reason(f"http://h.test{path}") is None


def test_a_link_that_says_sign_out_is_avoided_when_there_is_a_session():
    assert traps.trap_reason("http://h.test/bye", "Sign out", signed_in=True) == traps.SIGN_OUT
    assert traps.trap_reason("http://h.test/bye", "Sign out") is None


@pytest.mark.parametrize(
    ("noisy", "plain"),
    [
        ("/a?utm_source=x&id=1", "/a?id=1"),
        ("/a;jsessionid=1F?b", "/a?b"),
        (f"/a?sid={'f' * 32}", "/a"),
        ("/a?session=opening-keynote-2024", "/a?session=opening-keynote-2024"),
        ("/a?sid=42", "/a?sid=42"),
        ("/a?", "/a?"),
    ],
)
def test_noise(noisy, plain):
    assert traps.without_noise(f"http://h.test{noisy}") == f"http://h.test{plain}"


@pytest.mark.parametrize(
    ("path", "year"),
    [
        ("/c?year=2031&month=1", 2031),
        ("/2019/03/", 2019),
        ("/e?d=2020-01-31", 2020),
        ("/calendar/9999", 9999),
        ("/l?page=2020", None),
        ("/item/2020", None),
    ],
)
def test_dates_in_urls(path, year):
    assert calendars.year_in(f"http://h.test{path}") == year
