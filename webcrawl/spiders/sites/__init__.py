"""A spider for each site. `scrapy genspider NAME URL` adds one here."""
