"""Probe a site with a URL that cannot exist, to learn where it redirects unknown URLs."""

from scrapy import Request
from scrapy.crawler import Crawler

from webcrawl.check.not_found import UNKNOWN_NAME
from webcrawl.fetching.failures import FetchError, StoppedError
from webcrawl.fetching.redirects import fetch_landing
from webcrawl.web import urls


async def landing_of_unknown(crawler: Crawler, origin: str, folder: str) -> str | None:
    """Return the URL to which the site redirects an unknown URL, or None unless it does so and ends with 200."""

    def stay_on_site(request: Request) -> None:
        if urls.split(request.url).site != urls.split(origin).site:
            raise StoppedError

    try:
        response = await fetch_landing(crawler, Request(origin + folder + UNKNOWN_NAME), check=stay_on_site)
    except (FetchError, StoppedError):
        return None
    return response.url if response.status == 200 and UNKNOWN_NAME not in urls.split(response.url).path else None
