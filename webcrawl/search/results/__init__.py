"""Which parts of an answer are its results."""
