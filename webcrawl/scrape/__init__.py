"""The `scrape` spider: values and records out of pages."""
