"""Sign-ins of several pages: the name before the password, and forms that send themselves."""

import pytest

from tests.support.sites import html, moved
from webcrawl import api

PASSWORD_FORM = html("<form method=post action=/password><input type=password name=p></form>")


@pytest.fixture
def scrape(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WEBCRAWL_PASSWORD", "tea-for-two")
    return lambda site, login: api.crawl("scrape", site.url, css="b", login=login, username="ann", delay=0)


def members(asked):
    return html("<b>Minutes</b>") if "sid=k3j4h5g6f7" in asked.headers.get("Cookie", "") else html("Guest")


def welcome(_):
    return moved("/", **{"Set-Cookie": "sid=k3j4h5g6f7; Path=/"})


def sends_itself(url, value):
    form = f"<form method=post action={url}><input type=hidden name=proof value={value}></form>"
    return html(f"{form}<script>document.forms[0].submit()</script>")


def test_the_name_may_come_first(serve, scrape):
    first = html("<h1>Log in</h1><form method=post action=/name><input name=email></form>")
    site = serve({"/": members, "/in": first, "/name": PASSWORD_FORM, "/password": welcome})
    assert [item["value"] for item in scrape(site, f"{site.url}/in").items] == ["Minutes"]
    assert [each.fields for each in site.log if each.method == "POST"] == [{"email": "ann"}, {"p": "tea-for-two"}]


def test_the_name_is_not_given_to_a_newsletter(serve, scrape, capsys):
    site = serve({"/in": html("<h1>News</h1><form method=post action=/join><input type=email name=email></form>")})
    assert scrape(site, f"{site.url}/in").status == 1
    assert "no form with a password" in capsys.readouterr().err
    assert site.targets == ["/in"]


def test_another_sites_proof_goes_to_the_start_site(serve, scrape):
    site = serve({"/": members, "/acs": welcome})
    provider = serve({"/in": PASSWORD_FORM, "/password": sends_itself(f"{site.url}/acs", "abc")}, host="127.0.0.2")
    assert [item["value"] for item in scrape(site, f"{provider.url}/in").items] == ["Minutes"]


@pytest.mark.parametrize(("host", "value"), [("127.0.0.3", "abc"), ("127.0.0.1", "tea-for-two")])
def test_the_proof_goes_to_no_third_site_and_the_password_to_no_second(serve, scrape, capsys, host, value):
    target = serve({"*": html()}, host=host)
    site = target if host == "127.0.0.1" else serve({"/": members})
    provider = serve({"/in": PASSWORD_FORM, "/password": sends_itself(f"{target.url}/acs", value)}, host="127.0.0.2")
    assert scrape(site, f"{provider.url}/in").status == 1
    assert "would go to" in capsys.readouterr().err
    assert "/acs" not in target.targets


def test_no_form_that_sends_itself_puts_the_password_in_a_url(serve, scrape, capsys):
    third = serve({"*": html()}, host="127.0.0.3")
    by_get = sends_itself(f"{third.url}/acs", "tea-for-two").replace("method=post", "method=get")
    site = serve({"/": members, "/in": PASSWORD_FORM, "/password": by_get})
    assert (scrape(site, f"{site.url}/in").status, third.targets) == (1, [])
    assert "password in a URL" in capsys.readouterr().err
