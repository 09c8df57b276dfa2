"""The machinery of the `search` spider. What it makes of a page is in `core.search`; here is what it does about it."""
