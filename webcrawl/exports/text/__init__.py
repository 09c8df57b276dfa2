"""A stored crawl as text: Markdown files, `llms.txt` and chunks."""
