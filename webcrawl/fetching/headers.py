"""Read one header of a request or a response."""

from scrapy.http import Headers


def header(headers: Headers, name: str) -> str:
    """The last value of a header as text, or "". `name` must be in title case, as Headers keeps it."""
    values = dict.get(headers, name.encode())
    return str(values[-1].decode("latin-1").strip()) if values else ""
