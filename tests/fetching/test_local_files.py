import asyncio

import pytest
from scrapy import Request

from tests.support.wire import Downloads
from webcrawl.fetching.failures import SkippedError
from webcrawl.fetching.files import LocalFileHandler
from webcrawl.fetching.state import META_KEY, Fetch, Keep


def test_only_a_spiders_own_request_reads_outside_the_given_folders(tmp_path):
    (file := tmp_path / "a.html").write_text("<h1>here</h1>")
    with Downloads(tmp_path) as downloads:
        handler = LocalFileHandler.from_crawler(downloads.crawler)
    assert asyncio.run(handler.download_request(Request(file.as_uri()))).body == b"<h1>here</h1>"
    with pytest.raises(SkippedError):
        asyncio.run(handler.download_request(Request(file.as_uri(), meta={META_KEY: Fetch(keep=Keep.PAGES)})))
