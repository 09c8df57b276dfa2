"""Bytes to text, by the rules that browsers follow."""

import turbohtml
from turbohtml.detect import detect
from w3lib.encoding import resolve_encoding
from webencodings import lookup

BOM = "\ufeff"


def known_charset(label: str | None) -> str | None:
    """The standard name for a charset label, or None for a label that browsers ignore."""
    encoding = lookup(label) if label else None
    return str(encoding.name) if encoding else None


def parse_html(body: bytes, declared: str | None = None, *, locations: bool = False) -> turbohtml.Document:
    """Parse a page. Its `encoding` comes from a BOM, else `declared` (the HTTP header), else its own text."""
    return turbohtml.parse(
        body, encoding=known_charset(declared), detect_encoding=True, positions=locations, source_locations=locations
    )


def sniff(body: bytes, declared: str | None = None) -> str:
    """The charset of any text, without parsing it."""
    found = detect(body)
    charset = found.encoding if found.bom else known_charset(declared) or found.encoding
    return known_charset((charset or "utf-8").removesuffix("-SIG")) or "utf-8"


def decode(body: bytes, charset: str) -> str:
    return body.decode(f"whatwg-{charset}").removeprefix(BOM)


def text_of(data: bytes) -> str:
    """The text of a file that a user saved."""
    return data.decode(detect(data).codec or "utf-8").removeprefix(BOM)


def python_codec(charset: str) -> str:
    """The codec that encodes text in a web charset."""
    return resolve_encoding(charset) or "utf-8"
