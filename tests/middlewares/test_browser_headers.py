"""Accept and Referer, as a browser sends them."""

import pytest

from tests.support.sites import Answer, html, image, linking, moved
from webcrawl.web.referrers import policy_of_page


def sent(site, name):
    return {asked.target: asked.headers.get(name) for asked in site.log}


def test_each_kind_of_thing_is_asked_for_as_that_kind_also_behind_a_redirect(serve, run):
    head = '<link rel=stylesheet href="/style"><link rel=icon href="/icon"><script src="/code"></script>'
    site = serve({
        "/": html('<img src="/old"><a href="/next">next</a><iframe src="/frame"></iframe>', head),
        "/style": Answer("p { background: url(dots.png) } @import 'more.css';", "text/css"),
        "/old": moved("/picture"),
        "*": image(1),
    })  # fmt: skip
    run.crawl("mirror", site.url)
    first = {target: accept.split(",")[0] for target, accept in sent(site, "Accept").items() if target != "/robots.txt"}
    assert first == {
        **dict.fromkeys(("/", "/next", "/frame"), "text/html"),
        **dict.fromkeys(("/old", "/picture", "/icon", "/dots.png"), "image/*"),
        **dict.fromkeys(("/style", "/more.css"), "text/css"),
        "/code": "*/*",
    }
    assert sent(site, "Referer")["/picture"] == f"{site.url}/"


def test_referer_follows_the_element_then_the_page_then_the_header(serve, run):
    other = serve({"*": image(1)}, host="127.0.0.2")
    unsafe = {"Referrer-Policy": "no-referrer, unsafe-url, unknown"}
    site = serve({
        "/": linking("/plain", "/header", "/meta"),
        "/plain": html(f'<img src="{other.url}/1"><a rel="external NOREFERRER" href="/quiet">x</a>'),
        "/header": Answer(
            html(f'<img src="{other.url}/2"><img referrerpolicy=same-origin src="{other.url}/3">'), headers=unsafe
        ),
        "/meta": Answer(html(f'<img src="{other.url}/4">', "<meta name=referrer content=never>"), headers=unsafe),
        "/quiet": moved("/quieter"),
        "/quieter": html(),
    })  # fmt: skip
    run.crawl("mirror", site.url)
    referers = sent(other, "Referer") | sent(site, "Referer")
    assert [referers[f"/{n}"] for n in "1234"] == [f"{site.url}/", f"{site.url}/header", None, None]
    assert (referers["/plain"], referers["/quiet"], referers["/quieter"]) == (f"{site.url}/", None, None)


@pytest.mark.parametrize(
    ("header", "metas", "policy"),
    [("", [], None), ("nonsense", [""], None), (" Origin ", [], "origin"), ("origin", ["always", "x"], "unsafe-url")],
)
def test_the_last_known_policy_counts(header, metas, policy):
    assert policy_of_page(header, metas) == policy
