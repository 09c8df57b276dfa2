import gzip

import pytest

from webcrawl.reading.sitemaps import read_sitemap

SITE = "http://a.test/"
PAGES = [f"{SITE}page{n}" for n in range(3)]
ENTRIES = "".join(f"<url><loc>{url}</loc></url>" for url in PAGES)
WHOLE = f'<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{ENTRIES}</urlset>'.encode()


@pytest.mark.parametrize(
    "body",
    [
        WHOLE,
        WHOLE + b"\n<!-- cached; <url> -->",
        WHOLE.replace(b"</loc>", b"</loc><image:image><image:loc>/i.png</image:loc></image:image>"),
        gzip.compress(WHOLE[:120]) + gzip.compress(WHOLE[120:]) + bytes(8),
        "\n".join(PAGES).encode(),
    ],
)
def test_a_whole_sitemap_has_no_fault(body):
    assert read_sitemap(body, SITE) == (PAGES, [], "")


def test_an_empty_list_is_whole():
    assert not read_sitemap(b'<urlset xmlns="x"/>', SITE).fault


@pytest.mark.parametrize("whole", [WHOLE, gzip.compress(WHOLE)])
def test_a_sitemap_that_is_cut_anywhere_has_a_fault_and_no_false_address(whole):
    for size in range(len(whole)):
        sitemap = read_sitemap(whole[:size], SITE)
        assert sitemap.fault
        assert set(sitemap.pages) <= set(PAGES)


@pytest.mark.parametrize("body", [b"<!doctype html><h1>Database error</h1>", b"Try later", b"{}", WHOLE + WHOLE])
def test_an_error_page_or_a_second_document_is_a_fault(body):
    assert read_sitemap(body, SITE).fault
