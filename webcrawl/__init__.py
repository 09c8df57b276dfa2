"""Follow links, mirror sites, scrape content, search behind forms and check HTML."""

__version__ = "1.1.0"
