"""Detail pages that describe themselves."""

import json

import pytest

from webcrawl.reading.metadata import metadata_of
from webcrawl.reading.page import Page
from webcrawl.scrape.fields_file import read_fields
from webcrawl.scrape.fragments import Fragment
from webcrawl.scrape.suggestion.automatic import fields_file_for

RELATED = "".join(f"<div class=card><h3><a href=/{n}>Stool {n}</a></h3><b>{n} €</b></div>" for n in range(5))


def page(markup):
    return Page.of_html(f"<html lang=de><title>Oak shelf | Shop</title>{markup}", "http://h.test/")


def script(data):
    return f"<script type='application/ld+json'>{data if isinstance(data, str) else json.dumps(data)}</script>"


OTHER = {"@type": "Product", "name": "Stool 1", "offers": {"price": 1, "priceCurrency": "USD"}}
WAYS = {
    "JSON-LD": script(OTHER)
    + script(
        {
            "@graph": [
                {"@type": "WebPage", "name": "Oak shelf | Shop"},
                {"@type": "Product", "name": "Oak shelf", "offers": [{"@id": "#o"}]},
                {"@id": "#o", "@type": "Offer", "price": "1299.50", "priceCurrency": "EUR"},
            ]
        }
    ),
    "slips": script(
        '{"@type": "Product", /* a */ "name": "Oak\\ shelf", "offers": {"price": 1299.5, "priceCurrency": "EUR",},}'
    ),
    "microdata": "<div itemscope itemtype=https://schema.org/Product><h1 itemprop=name>Oak shelf</h1>"
    "<p itemprop=offers itemscope><b itemprop=price>1.299,50</b><meta itemprop=priceCurrency content=EUR></div>",
    "Open Graph": "<meta property=og:type content=product><meta property=og:title content='Oak shelf'>"
    "<meta property=product:price:amount content=1299.50><meta property=product:price:currency content=EUR>",
}


@pytest.mark.parametrize("markup", WAYS.values(), ids=WAYS)
def test_a_product_gets_plain_columns(markup):
    product = page(markup + RELATED)
    rows = read_fields(fields_file_for(product)).records(Fragment(product))
    assert rows == [{"name": "Oak shelf", "price": 1299.5, "currency": "EUR"}]
    assert metadata_of(product)["title"] == "Oak shelf"
    assert fields_file_for(product, "auto").startswith('each = "div.card"')


def test_a_list_stays_a_list_though_it_has_markup():
    markup = "<meta property=og:type content=article><meta property=og:title content=Stools>"
    for each in (markup, script(OTHER)):
        assert fields_file_for(page(each + RELATED)).startswith('each = "div.card"')


def test_a_dialogs_heading_is_not_the_title():
    assert (
        metadata_of(page("<div class=modal><h1>Adding to basket...</h1></div><h1>Oak shelf</h1>"))["title"]
        == "Oak shelf"
    )


def test_a_links_address_is_not_the_title():
    markup = "<div itemscope itemtype=https://schema.org/Product><a itemprop=name href=/7><h1>Oak shelf</h1></a></div>"
    assert metadata_of(page(markup))["title"] == "Oak shelf"


def test_stated_numbers_keep_their_decimals():
    stated = {"offers": {"price": 0.00001234}, "aggregateRating": {"ratingValue": "4.667"}}
    shelf = page(script({"@type": "Product", "name": "Oak shelf", **stated}))
    (row,) = read_fields(fields_file_for(shelf)).records(Fragment(shelf))
    assert (row["price"], row["rating"]) == (0.00001234, 4.667)
