"""Find the URLs in pages, style sheets and scripts. Both crawling and rewriting use this package."""
