"""Scrapy's commands, where the project needs them to behave differently."""
