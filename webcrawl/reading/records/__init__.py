"""The records on a page: rows of a table, labelled values, and blocks that repeat."""
