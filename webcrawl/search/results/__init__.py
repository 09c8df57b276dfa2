"""Extract the results from a result page."""
