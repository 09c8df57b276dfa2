"""Scrapy's stats, without a cost that a crawl pays a dozen times for each page."""

from scrapy.statscollectors import MemoryStatsCollector


class StatsCollector(MemoryStatsCollector):
    # Scrapy looks up every attribute in Python, only to warn of a deprecated argument.
    __getattribute__ = object.__getattribute__
