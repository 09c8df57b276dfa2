"""Which of a spider's requests the store may keep."""

import json

import pytest
from scrapy import Request, Spider

from webcrawl.crawl.requests import MAY_BE_MASKED, STORABLE, as_stored
from webcrawl.store.schema import HELD
from webcrawl.web.known_secrets import KnownSecrets


def stored(**fields):
    (secrets := KnownSecrets()).add_password("tea-for-two")
    return as_stored(Request("http://a.example/", **fields), Spider("s"), secrets)


@pytest.mark.parametrize(
    "fields",
    [
        {"headers": {"X-Partner": "a"}},
        {"headers": {"Authorization": "a"}, "meta": {STORABLE: True}},
        {"meta": {"http_pass": "a"}},
        {"meta": {"note": "ann:tea-for-two"}},
        {"cb_kwargs": {"feed": "ftp://ann:a@b.example/"}},
        {"cb_kwargs": {"ids": ["8f3a91d2"]}},
        {"body": b"a=1"},
        {"body": b"page=2&word=tea-for-two", "meta": {STORABLE: True}},
    ],
)
def test_a_request_that_may_hold_a_secret_stays_in_memory(fields):
    assert stored(**fields) == HELD


def test_plain_data_is_stored():
    data = {"title": "Emma", "page": 2, "day": "2024-01-02"}
    assert json.loads(stored(headers={"Referer": "http://a.example/"}, cb_kwargs=data))["cb_kwargs"] == data


def test_a_storable_request_is_stored_whatever_its_data_looks_like():
    """A search reads its progress from the stored cb_kwargs, which hold a random id."""
    text = stored(body=b"t=8f3a91d2", cb_kwargs={"process": "8f3a91d2"}, meta={STORABLE: True})
    assert json.loads(text)["cb_kwargs"] == {"process": "8f3a91d2"}


def test_a_step_of_a_search_is_stored_without_the_secret_in_its_body():
    text = stored(body=b"q=emma&word=tea-for-two", cb_kwargs={"page": 2}, meta={STORABLE: True, MAY_BE_MASKED: True})
    assert (json.loads(text)["body"], json.loads(text)["cb_kwargs"]) == ("q=emma&word=WITHHELD", {"page": 2})
