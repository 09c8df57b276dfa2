"""Report the outcome of a run: the summary and report.html."""
