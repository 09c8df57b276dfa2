"""Download over http and https."""

from webcrawl.fetching.http.handler import StreamingHandler

__all__ = ["StreamingHandler"]
