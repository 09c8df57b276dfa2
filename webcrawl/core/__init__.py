"""The rules of crawling as plain functions: no Scrapy, disk, network or clock."""
