"""The project's own Scrapy signals."""

visit_ended = object()
"""Sent with `visit` once its callback has run and its items have been through the pipelines."""
