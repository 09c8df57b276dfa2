"""Ask a site for a URL that it cannot have, to learn where it sends those."""

from scrapy import Request
from scrapy.crawler import Crawler

from webcrawl.check.not_found import UNKNOWN_NAME
from webcrawl.fetching.failures import FetchError, StoppedError
from webcrawl.fetching.redirects import fetch_landing
from webcrawl.web import urls


async def landing_of_unknown(crawler: Crawler, origin: str, folder: str) -> str | None:
    """Where a site redirects a URL that it cannot have, if it does and the answer there is a good one."""

    def stay_on_site(request: Request) -> None:
        if urls.split(request.url).site != urls.split(origin).site:
            raise StoppedError

    try:
        response = await fetch_landing(crawler, Request(origin + folder + UNKNOWN_NAME), check=stay_on_site)
    except (FetchError, StoppedError):
        return None
    return response.url if response.status == 200 and UNKNOWN_NAME not in urls.split(response.url).path else None
