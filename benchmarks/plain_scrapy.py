"""The Scrapy peer: a CrawlSpider that follows links and assets, and only saves bodies. Usage: URL FOLDER."""

import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

from scrapy.crawler import CrawlerProcess
from scrapy.http import Response
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule

URL, FOLDER = sys.argv[1], Path(sys.argv[2])


class PlainSpider(CrawlSpider):
    name = "plain"
    start_urls = [URL]
    allowed_domains = [urlsplit(URL).hostname]
    links = LinkExtractor(
        allow=f"^{URL}", tags=("a", "area", "link", "img", "script"), attrs=("href", "src"), deny_extensions=()
    )
    rules = [Rule(links, callback="parse_start_url", follow=True)]

    def parse_start_url(self, response: Response) -> None:
        path = unquote(urlsplit(response.url).path)
        file = FOLDER / "site" / (path.lstrip("/") + "index.html" * path.endswith("/"))
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(response.body)


# No cookies: their middleware would download the public suffix list.
settings = {"CONCURRENT_REQUESTS_PER_DOMAIN": 8, "COOKIES_ENABLED": False, "LOG_LEVEL": "ERROR"}
process = CrawlerProcess(settings | {"TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False})
process.crawl(PlainSpider)
process.start()
