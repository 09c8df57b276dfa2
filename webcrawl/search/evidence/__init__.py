"""Decide whether a query's results are complete, and give the evidence."""
