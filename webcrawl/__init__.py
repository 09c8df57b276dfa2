"""Follow links, mirror sites, scrape content, search behind forms and check HTML."""

__version__ = "2.0.0"
