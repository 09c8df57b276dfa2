"""What to ask: the order of queries, words for `discover`, and dates."""
