import itertools

import pytest

from tests.support.sites import Answer, html, linking, text
from webcrawl.web.unwanted import UnwantedTypes


def test_max_bytes_ends_each_run_and_the_last_is_whole(serve, run):
    site = serve({"/": linking(*(f"/{n}" for n in range(12))), "*": lambda asked: text(asked.target * 50_000)})
    first = run.crawl("mirror", site.url, max_bytes="300KB", concurrency=1)
    assert (first.code, "stopped at max_bytes" in first.stderr, 2 <= len(first.files()) <= 7) == (4, True, True)
    assert run.crawl("mirror", site.url).column("outcome") == ["fetched"] * 13
    assert site.targets.count("/") == 1


def test_max_time_ends_a_site_without_end(serve, run):
    site = serve({"*": lambda asked: linking(f"/{int(asked.target[1:]) + 1}")})
    result = run.crawl("follow", f"{site.url}/1", max_time="1s")
    assert (result.code, "stopped at max_time" in result.stderr) == (4, True)


def test_skip_types_downloads_no_body_and_still_reads_robots(serve, run):
    routes = {"/": linking("/a.TXT", "/live", "/secret", "/File:a.mp4"), "/File:a.mp4": html("About a film")}
    routes |= {"/live": Answer(itertools.repeat(bytes(9999)), "video/mp4")}
    site = serve(routes | {"/robots.txt": text("User-agent: *\nDisallow: /secret")})
    result = run.crawl("mirror", site.url, skip_types=".txt video/*")
    assert [result.item(end)["reason"] for end in ("TXT", "live")] == ["skip_types has txt", "skip_types has video/*"]
    assert (result.code, sorted(site.targets), len(result.files())) == (0, ["/", "/File:a.mp4", "/live"], 2)


@pytest.mark.parametrize(
    ("content_type", "disposition", "kind"),
    [
        ("application/zip", "", "zip"),
        ("application/octet-stream", 'attachment; filename="a.tar.gz"', "tar.gz"),
        ("application/octet-stream", "attachment; filename=a.mp4", "video/*"),
        ("application/octet-stream", "", None),
        ("", "", None),
    ],
)
def test_a_download_is_known_by_its_headers(content_type, disposition, kind):
    unwanted = UnwantedTypes.read("ZIP, *.tar.gz; bin,video/*")
    assert unwanted.by_headers(content_type, disposition, "https://a.example/get?id=1") == kind


def test_what_is_no_type_is_refused():
    with pytest.raises(ValueError, match="expected extensions"):
        UnwantedTypes.read("a/b/c")
