"""A stored crawl as files for other tools: items, the link graph and WARC."""
