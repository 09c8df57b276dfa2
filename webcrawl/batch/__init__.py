"""`webcrawl batch`: many ordinary crawls in one command, on this machine or on a Dask cluster."""
