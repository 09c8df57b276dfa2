"""The guard behind a proxy. Names are looked up in a table, and nothing is connected to."""

import asyncio

import pytest

from webcrawl.fetching.address_guard import AddressGuard
from webcrawl.fetching.failures import FetchError

NAMES = {"site.example": ["93.184.216.34"], "cdn.example": ["93.184.216.35"], "inner.example": ["10.0.0.1"]}


def verdict(start, host, *, look_up, names=NAMES, is_open=False):
    asked = []

    async def answer(name):
        asked.append(name)
        if name not in names:
            raise OSError
        return names[name]

    async def reach():
        guard = AddressGuard([f"http://{start}/"], is_open=is_open, look_up=answer)
        for each in (start, host):
            await guard.check_for_proxy(each, look_up=look_up)

    try:
        asyncio.run(reach())
    except FetchError as error:
        return str(error)
    finally:
        assert look_up or not asked
    return "allowed"


@pytest.mark.parametrize("look_up", [True, False], ids=["http", "socks"])
@pytest.mark.parametrize("host", ["wiki", "wiki.", "db.internal", "printer.local", "nas.home.arpa", "a.localhost"])
def test_a_name_that_cannot_be_public_is_private(host, look_up):
    assert "a private address" in verdict("site.example", host, look_up=look_up)
    assert verdict("site.example", host, look_up=look_up, is_open=True) == "allowed"
    assert verdict("intranet", host, look_up=look_up) == "allowed"


def test_an_http_proxy_is_given_only_names_that_are_public_here():
    assert verdict("site.example", "cdn.example", look_up=True) == "allowed"
    assert "a private address" in verdict("site.example", "inner.example", look_up=True)
    assert "unknown here" in verdict("site.example", "hidden.example", look_up=True)


def test_where_only_the_proxy_knows_names_they_are_allowed():
    assert verdict("site.example", "cdn.example", look_up=True, names={}) == "allowed"
    assert verdict("site.example", "cdn.example", look_up=False) == "allowed"
