"""Views of the store: the mirror, feeds, the link graph, the report, the summary and the WARC."""
