"""The commands of `webcrawl`. Those in `overrides/` replace Scrapy's own."""
