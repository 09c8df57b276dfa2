"""Scrapy's other commands, and crawls that a script runs."""

import subprocess
import sys
import textwrap

import pytest

from tests.support.sites import tree

SPIDER = '''
    import scrapy

    class Mine(scrapy.Spider):
        name = "mine"
        start_urls = ["{url}"]

        def parse(self, response):
            """
            @url {url}
            @returns items 1 1
            """
            yield {{"heading": response.css("h1::text").get()}}
'''


@pytest.mark.parametrize(
    "words",
    [
        "fetch URL",
        "parse URL --spider mine -c parse",
        "parse URL --spider scrape -a css=h1 -c parse",
        "runspider my_crawls/spiders/mine.py -o -:jsonl",
        "check mine",
    ],
)
def test_a_command_works_with_no_warning_and_no_folder(serve, project, words):
    site = serve(tree(1))
    project.add(SPIDER.format(url=site.url))
    result = project.scrapy(*words.replace("URL", site.url).split())
    assert (result.code, "warning" in result.stderr.lower(), (project.folder / "crawls").exists()) == (0, False, False)
    assert "Ran 1 contract" in result.stderr if words.startswith("check") else "page 0" in result.stdout


def script(run, source):
    command = [sys.executable, "-W", "error", "-c", textwrap.dedent(source)]
    ended = subprocess.run(command, cwd=run.folder, env=run.env, capture_output=True, text=True, timeout=180)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout.splitlines()


def test_crawl_can_be_called_again_and_inside_a_running_loop(serve, run):
    site = serve(tree(3))
    assert script(run, f"""
        import asyncio
        from webcrawl.api import MirrorSpider, crawl

        async def in_a_notebook():
            return crawl("scrape", "{site.url}", css="h1", depth=1, delay=0)

        scraped, mirrored = asyncio.run(in_a_notebook()), crawl(MirrorSpider, ["{site.url}"], delay=0, out="copy")
        print(sorted(item["value"] for item in scraped.items), len(list(scraped.items)), scraped.complete)
        print(int(mirrored.status), (mirrored.out / "index.html").exists())
        print(crawl("follow", "{site.url}/missing").complete)
        try:
            crawl("follow", "{site.url}", depht=1)
        except ValueError as error:
            print("depth" in str(error))
    """) == ["['page 0', 'page 1', 'page 2'] 3 True", "0 True", "False", "True"]  # fmt: skip


def test_a_built_in_spider_works_in_a_plain_crawler_process(serve, run):
    script(run, f"""
        from scrapy.crawler import CrawlerProcess
        from webcrawl.api import MirrorSpider

        process = CrawlerProcess()
        process.crawl(MirrorSpider, start="{serve(tree(3)).url}", out="copy", delay=0)
        process.start()
    """)  # fmt: skip
    assert len(list((run.folder / "copy/site").rglob("*.html"))) == 3
