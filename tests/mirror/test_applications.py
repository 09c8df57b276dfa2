"""Copies of pages that lean on their scripts."""

import pytest

from tests.support.sites import Answer, html
from webcrawl.reading.references.chunks import chunk_names

PROSE = "The voles dig their burrows in the bank below the mill."
ROUTER = "const draw = () => app.innerHTML = `<h1>Page ${location.hash.slice(2)}</h1>`; onhashchange = draw; draw()"


def page_of(result, url_end):
    return result.out / result.item(url_end)["path"]


@pytest.mark.parametrize(
    ("loader", "names"),
    [
        ('r.u=function(t){if(t==="a-b")return"js/"+t+".1f.js";if(7===t)return"js/c.2e.js"}', "js/a-b.1f.js js/c.2e.js"),
        ('r.u=e=>12===e?"tabs.5c.bundle.min.js":e===3?e+".9b.js":void 0', "tabs.5c.bundle.min.js 3.9b.js"),
    ],
)
def test_a_loader_may_test_for_each_chunk(loader, names):
    assert list(chunk_names(loader)) == names.split()


def test_each_route_is_a_page_and_its_links_work_from_disk(serve, run, offline):
    menu = '<a href="#/">Home</a> <a href="#/birds">Birds</a> <a href="#!/fish">Fish</a> <a href="#top">Top</a>'
    result = run.crawl(
        "mirror", serve({"/": html(f"{menu}<div id=app></div><script>{ROUTER}</script>")}).url, render="auto"
    )
    assert (result.code, len(result.items)) == (0, 3)
    tab = offline(page_of(result, "#!/fish"))
    tab.click("text=Birds")
    assert tab.inner_text("h1") == "Page birds"
    tab.click("text=Home")
    assert tab.inner_text("h1") == "Page"


def test_a_rendered_copy_shows_what_fades_in_and_no_cookie_box_but_no_menu(serve, run, offline):
    box = "<div style='position:fixed;inset:0;z-index:9'></div>"
    box += "<div style='position:fixed'>Cookies? <button>OK</button></div>"
    box += "<aside style='position:fixed;right:0'><a href=/>Cookies</a></aside>"
    faded = f"<p style='opacity:0;height:2000px'>{PROSE}</p><ul style='opacity:0;position:absolute'><li>{PROSE}</ul>"
    page = html(faded + box, "<style>body { overflow: hidden }</style>")
    tab = offline(page_of(run.crawl("mirror", serve({"/": page}).url, render="always"), "/"))
    assert tab.evaluate("['p', 'ul'].map((tag) => getComputedStyle(document.querySelector(tag)).opacity)") == ["1", "0"]
    assert tab.evaluate("[document.elementFromPoint(99, 99).tagName, getComputedStyle(document.body).overflow]") == [
        *("P", "visible")
    ]
    assert tab.is_visible("aside")


def test_so_does_a_page_whose_router_is_switched_off(serve, run, offline):
    content = f"<p style='opacity:0'>{PROSE}</p><div class=cookie-banner><button>OK</button></div>"
    content += "<main><section id=informed-consent><button>Print</button></section></main>"
    result = run.crawl("mirror", serve({"/": html(f"<div id=__next>{content}</div><script>route()</script>")}).url)
    tab = offline(page_of(result, "/"))
    assert (tab.evaluate("getComputedStyle(document.querySelector('p')).opacity"), tab.is_visible("div > button")) == (
        "1",
        False,
    )
    assert tab.is_visible("section")


def test_a_script_gets_its_range_and_the_copy_the_whole_file(serve, run, chromium):
    def data(asked):
        part = Answer(b"45", "application/x-tiles", 206, {"Content-Range": "bytes 4-5/8"})
        return part if asked.headers["Range"] == "bytes=4-5" else Answer(b"01234567", "application/x-tiles")

    script = "fetch('/map', {headers: {Range: 'bytes=4-5'}}).then((r) => r.text()).then((x) => tile.append(x))"
    result = run.crawl(
        "mirror", serve({"/": html(f"<b id=tile></b><script>{script}</script>"), "/map": data}).url, render="always"
    )
    assert (">45<" in page_of(result, "/").read_text(), page_of(result, "/map").read_bytes()) == (True, b"01234567")
