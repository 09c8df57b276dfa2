"""Searching a site that was never seen before: find its form, fill it in, read the results and page through them."""
