"""Choose a page's content. Nothing here writes it: see `reading/markdown/`."""
