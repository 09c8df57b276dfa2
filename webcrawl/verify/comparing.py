"""Compare pages of the copy with the site. The site's side goes through a crawler, and so keeps all its rules."""

from playwright.async_api import Error as PlaywrightError
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse

from webcrawl.fetching.browser import browser_of
from webcrawl.fetching.browser.relay import check_rules
from webcrawl.fetching.failures import FetchError
from webcrawl.fetching.pages import bot_check_in
from webcrawl.fetching.plan import rules_of
from webcrawl.fetching.redirects import fetch_landing
from webcrawl.summary import SideBySide
from webcrawl.verify import differences
from webcrawl.verify.findings import Finding, Findings, Kind
from webcrawl.verify.inspector import Inspector, Look, in_parallel, look_at, script_error
from webcrawl.web import reasons

AT_ONCE = 2
_QUIET, _PATIENT = 0.3, 1.5  # seconds of rest before the copy is looked at, and before it is looked at again


async def compare(crawler: Crawler, inspector: Inspector, findings: Findings) -> None:
    """For each page that `findings` has. Raises StoppedError."""
    waiting = iter(list(findings.by_page))

    async def work() -> None:
        for url in waiting:
            try:
                await _compare_page(crawler, inspector, findings, url)
            except (FetchError, PlaywrightError, TimeoutError) as error:
                findings.not_compared[url] = str(error).partition("\n")[0] or "the browser took too long"

    await in_parallel(work, AT_ONCE)


async def _compare_page(crawler: Crawler, inspector: Inspector, findings: Findings, url: str) -> None:
    live, own_errors = await _live(crawler, url)
    found = findings.by_page[url]
    found[:] = [each for each in found if not (each.kind is Kind.SCRIPT_ERROR and each.detail in own_errors)]
    if not _differences(url, live, await inspector.look(url, quiet=_QUIET)):
        return
    copy = await inspector.look(url, quiet=_PATIENT)
    if shares := _differences(url, live, copy):
        found += shares
        pictures = differences.thumbnail(live.screenshot), differences.thumbnail(copy.screenshot)
        findings.show(SideBySide(url, sum(shares.values()), "; ".join(each.detail for each in shares), *pictures))


async def _live(crawler: Crawler, url: str) -> tuple[Look, set[str]]:
    """How the page looks, and the errors that its scripts have on the site too."""
    request = Request(url, headers={"Accept": "text/html,*/*;q=0.8"}, meta={"verbatim_url": True})
    response = await fetch_landing(crawler, request, check=lambda each: check_rules(rules_of(crawler), each.url))
    reason, guard = reasons.for_status(response.status), bot_check_in(response)
    if guard or reason.retry:
        raise FetchError(guard or reason)
    if not isinstance(response, HtmlResponse):
        response = HtmlResponse(response.url, body=reason.words.encode(), headers={"Content-Type": "text/html"})
    async with browser_of(crawler).open(response) as tab:
        await tab.settle()
        return await tab.patiently(look_at(tab.page)), set(map(script_error, await tab.page.page_errors()))


def _differences(url: str, live: Look, copy: Look) -> dict[Finding, float]:
    shares = {}
    of_words, detail = differences.text_difference(live.text, copy.text)
    if of_words >= differences.LEAST_OF_WORDS:
        shares[Finding(url, Kind.TEXT_DIFFERS, detail)] = of_words
    if (of_pixels := differences.picture_difference(live.screenshot, copy.screenshot)) >= differences.LEAST_OF_PIXELS:
        shares[Finding(url, Kind.LOOKS_DIFFERENT, f"{of_pixels:.1%} of the first screen")] = of_pixels
    return shares
