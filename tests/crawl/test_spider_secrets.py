"""An ordinary spider's keys stay out of the store and the log, whatever it calls them."""

import pytest

from tests.crawl.test_secrets import KEY, places_holding
from tests.support.sites import Answer, html, linking

SPIDER = """
    import os
    import scrapy

    class Mine(scrapy.Spider):
        name, partner, shelf = "mine", "", ""

        def parse(self, response):
            key = self.partner or os.environ["KEY"]
            yield response.follow("/a", self.page, {})

        def page(self, response, **_):
            yield {{"url": response.url, "shelf": self.shelf}}
    """


@pytest.mark.parametrize(
    "carried", ['headers={"X-Partner": key}', 'meta={"gate": {"id": key}}', 'cb_kwargs={"partner": [key]}']
)
def test_a_request_that_carries_a_key_is_not_stored(serve, run, project, carried):
    project.add(SPIDER.format(carried))
    run.env["KEY"] = KEY
    result = project.crawl(serve({"/": linking("/a"), "/a": html()}).url, "-L", "DEBUG", warc="yes")
    assert (result.code, len(result.items), places_holding(KEY, result)) == (0, 1, [])


def test_an_argument_that_may_be_a_key_is_not_stored_and_recrawl_asks_for_it(serve, run, project):
    project.add(SPIDER.format('headers={"X-Partner": key}'))
    site = serve({"/": linking("/a"), "/a": html()})
    result = project.crawl(site.url, partner=KEY, shelf="novels-2024")
    assert (result.code, places_holding(KEY, result)) == (0, [])
    refused = run("recrawl", result.out)
    assert (refused.code, "WEBCRAWL_ARG_PARTNER" in refused.stderr) == (1, True)
    run.env["WEBCRAWL_ARG_PARTNER"] = KEY
    repeated = run("recrawl", result.out)
    assert (repeated.code, repeated.column("shelf")) == (0, ["novels-2024"])


def test_an_error_that_quotes_a_key_is_stored_and_logged_without_it(serve, project):
    project.add(SPIDER.format("meta={'n': int(key)}"))
    result = project.crawl(serve({"/": html()}).url, partner=KEY)
    assert ("invalid literal" in result.stderr, places_holding(KEY, result)) == (True, [])


def test_a_spider_reads_a_rendered_token_that_the_store_does_not_keep(serve, project, chromium):
    project.add("""
        import scrapy

        class Mine(scrapy.Spider):
            name = "mine"

            def parse(self, response):
                yield {"length": len(response.css("input::attr(value)").get())}
        """)
    script = "<input id=token><script>token.setAttribute('value', document.cookie.split('=')[1])</script>"
    site = serve({"/": Answer(html(script), headers={"Set-Cookie": f"csrftoken={KEY}"})})
    result = project.crawl(site.url, render="always")
    assert (result.column("length"), places_holding(KEY, result)) == ([len(KEY)], [])


def test_recrawl_puts_no_key_on_the_command_line_that_other_users_can_list(serve, run, project):
    project.add("""
        import sys
        import scrapy

        class Mine(scrapy.Spider):
            name, partner = "mine", ""

            def parse(self, response):
                yield {"length": len(self.partner), "is_listed": self.partner in " ".join(sys.orig_argv)}
        """)
    result = project.crawl(serve({"/": html()}).url, partner=KEY)
    run.env["WEBCRAWL_ARG_PARTNER"] = KEY
    assert run("recrawl", result.out).items == [{"length": len(KEY), "is_listed": False}]


def test_recrawl_does_not_give_a_spider_the_masked_text_of_a_stored_page(serve, run, project):
    project.add("""
        import scrapy

        class Mine(scrapy.Spider):
            name = "mine"

            def parse(self, response):
                yield {"length": len(response.css("p::text").get())}
        """)
    site = serve({"/": Answer(html(f"<p>{KEY}</p>"), headers={"Set-Cookie": f"session={KEY}"})})
    result = project.crawl(site.url)
    assert (run("recrawl", result.out).items, places_holding(KEY, result)) == ([{"length": len(KEY)}], [])
