"""Searching where only a page's scripts can."""
