"""Open a mirror's pages in Chromium, and say where the copy falls short of the site."""
