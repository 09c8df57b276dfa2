"""The rules of the web as plain functions: no Scrapy, disk, network or clock."""
