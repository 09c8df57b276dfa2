"""`webcrawl suggest`: writing a fields file, from example rows or from the page alone."""
