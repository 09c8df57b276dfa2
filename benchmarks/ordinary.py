"""One ordinary spider under stock Scrapy's settings and under webcrawl's, at the same pace."""

import sys
import tempfile
from collections import defaultdict
from contextlib import AbstractContextManager
from pathlib import Path
from statistics import median

import servers
import speed
from measuring import measure

SPIDER = """
import scrapy

class Titles(scrapy.Spider):
    name = "titles"
    start_urls = [{url!r}]

    def parse(self, response):
        if isinstance(response, scrapy.http.HtmlResponse):
            yield {{"url": response.url, "title": response.css("title::text").get()}}
            for href in response.css("a::attr(href)").getall():
                if (url := response.urljoin(href)).startswith({url!r}):
                    yield scrapy.Request(url)
"""
# No cookies: Scrapy's middleware would download the public suffix list.
SHARED_SETTINGS = """
SPIDER_MODULES = ["titles"]
DOWNLOAD_DELAY = 0
CONCURRENT_REQUESTS_PER_DOMAIN = 8
ROBOTSTXT_OBEY = True
COOKIES_ENABLED = TELNETCONSOLE_ENABLED = REMOTE_CONTROL_ENABLED = False
LOG_LEVEL = "ERROR"
WEBCRAWL_OPTIONS = {"delay_factor": 0}
WEBCRAWL_QUIET = True
"""
FIRST_LINES = {"stock Scrapy": "", "webcrawl": "from webcrawl.settings import *"}


def _crawl(url: str, first_line: str) -> tuple[float, int]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "titles.py").write_text(SPIDER.format(url=url))
        (folder / "own_settings.py").write_text(first_line + SHARED_SETTINGS)
        (folder / "scrapy.cfg").write_text("[settings]\ndefault = own_settings\n")
        cost = measure([sys.executable, "-m", "scrapy", "crawl", "titles", "-O", "items.jsonl"], folder=folder)
        return cost.seconds, len((folder / "items.jsonl").read_bytes().splitlines())


def _compare(title: str, site: AbstractContextManager[str]) -> bool:
    seconds, items = defaultdict(list), {}
    with site as url:
        for _ in range(speed.RUNS):
            for tool, first_line in FIRST_LINES.items():
                took, items[tool] = _crawl(url, first_line)
                seconds[tool].append(took)
    print(f"An ordinary spider: {title}")
    for tool, times in seconds.items():
        print(f"  {tool:20}{median(times):7.2f} s  ({min(times):.2f} to {max(times):.2f})  {items[tool]:,} items")
    ratio = median(seconds["webcrawl"]) / median(seconds["stock Scrapy"])
    return speed.verdict("at most 1.15 x stock Scrapy's time", ratio, ratio <= 1.15 and len(set(items.values())) == 1)


def ordinary() -> bool:
    return _compare("PostgreSQL docs, nginx", servers.nginx(speed.docs("postgresql-doc-15/html", "postgresql-doc-15")))
