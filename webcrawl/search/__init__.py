"""The `search` spider: find a site's form, fill it in, read the results and page through them."""
