"""Write the link graph to links.csv."""

from scrapy.crawler import Crawler

from webcrawl.exports.links import write_links
from webcrawl.fetching.crawl import Component


class LinkGraphPipeline(Component):
    """The file is a view of the store, made when the crawl closes, so a resumed crawl lists each link once."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self.crawl.outputs.append(lambda store: write_links(store, store.folder / "links.csv"))
