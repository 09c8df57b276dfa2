"""Processes that read pages on the other cores, while the crawl's own process fetches and stores."""
