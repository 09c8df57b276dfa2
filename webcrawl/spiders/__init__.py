"""The spiders. `sites/` holds one short file for each site."""
