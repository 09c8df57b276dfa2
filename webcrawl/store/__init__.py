"""crawl.sqlite: what is pending, what was fetched, every link, and the original bytes."""
