"""The URLs in a sitemap or sitemap index: XML, an RSS or Atom feed, or plain text, gzipped or not."""

import re
import zlib
from typing import NamedTuple

from parsel import Selector

from webcrawl.web import charsets, urls

MAX_SIZE = 64 * 2**20

_BARE_AMPERSAND = re.compile(r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)", re.S)
_IN_FEED = """//*[local-name()='item']/*[local-name()='link']/text()
    | //*[local-name()='item'][not(*[local-name()='link'])]/guid[not(@isPermaLink='false')]/text()
    | //*[local-name()='entry']/*[local-name()='link'][not(@rel) or @rel='alternate']/@href"""
_OLDER_FEED = "/*/*[local-name()='link'][@rel='next' or @rel='prev-archive']/@href"  # RFC 5005


class Sitemap(NamedTuple):
    pages: list[str]
    sitemaps: list[str]


def read_sitemap(body: bytes, url: str) -> Sitemap:
    """Raises ValueError for one that is damaged or too large."""
    if body.startswith(b"\x1f\x8b"):
        body = _unpacked(body)
    text = charsets.text_of(body).strip()
    if not text.startswith("<"):
        return Sitemap(_addresses([line for line in text.split() if line.startswith(urls.WEB_SCHEMES)], url), [])
    tree = Selector(_BARE_AMPERSAND.sub(lambda found: found[1] or "&amp;", text), type="xml")
    pages, sitemaps = (
        tree.xpath("//*[local-name()=$entry]/*[local-name()='loc']/text()", entry=entry).getall()
        for entry in ("url", "sitemap")
    )
    if not pages and not sitemaps:
        pages, sitemaps = tree.xpath(_IN_FEED).getall(), tree.xpath(_OLDER_FEED).getall()
    return Sitemap(_addresses(pages, url), _addresses(sitemaps, url))


def _unpacked(body: bytes) -> bytes:
    unpacker = zlib.decompressobj(wbits=31)
    try:
        unpacked = unpacker.decompress(body, MAX_SIZE)
    except zlib.error as error:
        raise ValueError("the sitemap is damaged") from error
    if not unpacker.eof:
        raise ValueError(f"the sitemap is cut short or larger than {MAX_SIZE // 2**20} MB")
    return unpacked


def _addresses(written: list[str], base: str) -> list[str]:
    found = (urls.address(each.strip(), base) for each in written)
    return [url for url in dict.fromkeys(found) if url and url.startswith(urls.WEB_SCHEMES)]
