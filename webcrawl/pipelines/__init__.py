"""Pipelines that write what was found: pages and items to the store, and the link graph to links.csv."""
