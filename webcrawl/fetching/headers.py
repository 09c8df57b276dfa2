"""Read one header of a request or a response."""

from scrapy.http import Headers


def header(headers: Headers, name: str) -> str:
    """`name` is in title case, as Headers keeps it. Its own lookups are slow enough to show in a profile."""
    values = dict.get(headers, name.encode())
    return str(values[-1].decode("latin-1").strip()) if values else ""
