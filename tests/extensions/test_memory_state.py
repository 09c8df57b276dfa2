"""What a project's code keeps to itself must not be lost under status 0."""

import pytest

from tests.support.sites import html, text

COUNTING = """
    import scrapy

    class Afresh:
        def open_spider(self):
            self.file = open("rows.txt", "w", buffering=1)
        def process_item(self, item):
            print(item["page"], file=self.file)
            return item

    class Mine(scrapy.Spider):
        name, page, counts = "mine", 1, ""
        def parse(self, response, page=1):
            page = self.page if self.counts else page
            yield {"page": page}
            if self.counts:
                self.page += 1
            if page < 6:
                yield response.follow(f"/{page + 1}", cb_kwargs={"page": page + 1})
"""


@pytest.mark.parametrize(
    ("counts", "pipelines", "named"),
    [("yes", {}, "Mine.page"), ("", {"my_crawls.spiders.mine.Afresh": 1}, "Afresh.file"), ("", {}, None)],
)
def test_a_run_with_state_in_memory_begins_again_and_any_other_resumes(serve, project, counts, pipelines, named):
    project.add(COUNTING, ITEM_PIPELINES=pipelines)
    site = serve({"*": html("x")})
    assert project.crawl(site.url, "-s", "CLOSESPIDER_PAGECOUNT=2", counts=counts).code == 4
    result = project.crawl(site.url, counts=counts)
    assert (result.code, result.column("page")) == (0, [1, 2, 3, 4, 5, 6])
    assert site.targets.count("/2") == (2 if named else 1)
    assert not named or f"kept part of the crawl in {named}" in result.stderr
    assert not pipelines or (project.folder / "rows.txt").read_text().split() == list("123456")


OWN_START = """
    import scrapy

    class Mine(scrapy.Spider):
        name, home = "mine", ""
        async def start(self):
            yield scrapy.Request(self.home)
        def parse(self, response):
            yield {"file_urls": [response.urljoin("/a.pdf"), response.urljoin("/b.pdf")]}
"""


def test_a_start_that_the_spider_ignores_fails_the_crawl(serve, project):
    project.add(OWN_START)
    site = serve({"*": html("x")})
    result = project.crawl(f"{site.url}/asked-for", home=site.url)
    assert (result.code, "start was not used" in result.stderr) == (1, True)


def test_files_that_a_pipeline_could_not_download_are_a_loss(serve, project):
    project.add(
        OWN_START, ITEM_PIPELINES={"scrapy.pipelines.files.FilesPipeline": 1}, FILES_STORE="files", RETRY_TIMES=0
    )
    site = serve({"/": html("x"), "*": text("oops", 500)})
    result = project.crawl(None, home=site.url)
    assert (result.code, "2 files: asked for by a pipeline" in result.stderr) == (4, True)
