"""Where pages, style sheets and scripts name other URLs. Crawling and rewriting both read from here."""
