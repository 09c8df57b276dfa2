from tests.support.sites import html, image, text

FOR_SCRIPTS = """
<a class=link-action data-url=/runners/reset_token data-modal-confirm="Sure?">Reset</a>
<a href data-url=/milestones/1/close>Close</a> <tr data-href=/orders/7/cancel> <li data-link=/publish/3.html>
<div data-options='{"url": "/cache/flush"}'></div> <button data-src=/jobs/9/retry>Retry</button>
<button data-url=/files/drop/logo.png>Drop</button> <span data-file=/drop/a.pdf data-confirm=Sure?>Drop</span>
<i data-x="/wiki/a.png?action=delete"></i> <b onclick="$.post('/user/ban/3.html')">Ban</b>
<script>onclick = () => fetch("/search/rebuild")</script>"""
LAZY = """<img data-src=/photo/1><div data-bg=/2.png data-url=/3.png></div><a data-full=/4.png data-bg=/photo/5></a>
<button data-src=/6.png></button>"""


def test_a_mirror_requests_lazy_pictures_and_no_address_that_is_for_a_script(serve, run):
    pictures = dict.fromkeys(["/photo/1", "/2.png", "/3.png", "/4.png", "/photo/5", "/6.png"], image(1))
    site = serve({"/": html(f"<table>{FOR_SCRIPTS}</table>{LAZY}"), "*": text("Done"), **pictures})
    assert run.crawl("mirror", site.url).code == 0
    assert sorted(site.targets) == sorted(["/", *pictures])


def test_such_an_address_still_leads_to_the_copy_if_a_link_brought_the_page(serve, run):
    site = serve({"/": html("<p data-href=/row.html><a href=/row.html>Row</a>"), "/row.html": html("A row")})
    result = run.crawl("mirror", site.url)
    assert "/row.html" not in (result.out / result.items[0]["path"]).read_text()


def test_such_an_address_is_counted_and_its_stored_page_is_not_pruned(serve, run):
    site = serve({"/": html("Rows <a href=/row.html>Row</a>"), "/row.html": html("A row")})
    before = run.crawl("mirror", site.url).files().keys()
    site.routes["/"] = html("Rows <p data-href=/row.html>Row</p>")
    result = run.crawl("mirror", site.url, prune="yes")
    assert ("1 left out: named only for a script" in result.stderr, result.files().keys()) == (True, before)
    assert site.targets.count("/row.html") == 1
