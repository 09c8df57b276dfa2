"""A guard's page is reported, and is never solved or taken for the site's."""

import pytest

from tests.support.sites import Answer, html, linking, moved
from webcrawl.reading.bot_checks import bot_check
from webcrawl.reading.page import Page

ANUBIS = html('<script id="anubis_challenge" type="application/json">{}</script><script src="/solve.js"></script>')


def judged(markup, **headers):
    body = markup.encode()
    return bot_check(lambda name: headers.get(name, ""), body, lambda: Page("https://site.example/a", body))


@pytest.mark.parametrize(
    ("markup", "headers", "named"),
    [
        (ANUBIS, {}, "Anubis"),
        (html("<script>window._cf_chl_opt = {}</script>"), {}, "Cloudflare"),
        ("", {"X-Amzn-Waf-Action": "challenge"}, "AWS WAF"),
        ("", {"Location": "/.within.website/?redir=/a"}, "Anubis"),
        (html('<iframe src="/_Incapsula_Resource?x=1"></iframe>'), {}, "Imperva"),
        (html("", '<script src="/_Incapsula_Resource?x=1"></script>'), {}, "Imperva"),
        (html("<script>wait()</script>", "<title>Checking your browser…</title>"), {}, "a bot check came"),
    ],
)
def test_a_check_is_recognised(markup, headers, named):
    assert named in judged(markup, **headers).words


@pytest.mark.parametrize(
    "markup",
    [
        html("<pre>&lt;script id=anubis_challenge&gt; and _cf_chl_opt</pre><script>menu()</script>"),
        html("<p>Our shop</p>", '<script src="/_Incapsula_Resource?x=1"></script>'),
        html("<p>a poem " * 200 + "<script></script>", "<title>Just a moment</title>"),
        html("<script></script>", "<title>Are you a robot? A novel</title>"),
    ],
)
def test_a_page_that_only_mentions_a_guard_is_no_check(markup):
    assert judged(markup) is None


@pytest.mark.parametrize("check", [ANUBIS, Answer(ANUBIS, status=403), moved("/.within.website/?redir=/a")])
def test_one_guarded_page_keeps_its_copy_and_is_reported(serve, run, check):
    site = serve({"/": linking("/a"), "/a": html('otters <a href="/b">b</a>'), "/b": html("behind")})
    before = run.crawl("mirror", site.url).files()
    site.routes["/a"] = check
    update = run.crawl("mirror", site.url, prune="yes")
    assert (update.code, update.files()) == (4, before)
    assert "a bot check (Anubis)" in update.stderr


def test_its_script_is_not_run(serve, run, chromium):
    site = serve({"/": ANUBIS})
    assert run.crawl("follow", site.url, render="always").code == 1
    assert site.targets == ["/"]
