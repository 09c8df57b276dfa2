"""Middlewares that serve every spider in the project, an ordinary `scrapy.Spider` included."""
