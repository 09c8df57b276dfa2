"""One crawl: its plan, its open run, the visit of each page, and how it ended."""
