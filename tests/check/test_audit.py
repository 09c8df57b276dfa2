"""What `check` finds before a launch or a move."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.sites import Answer, html, linking, moved
from webcrawl.check.unusable import why_unusable
from webcrawl.reading.page import Page
from webcrawl.web.redirect_rules import RedirectRules

BASE = "https://birds.example/"


def titled(title, body="", head=""):
    return f"<!doctype html><html><head><title>{title}</title>{head}</head><body>{body}</body></html>"


def sitemap(*addresses):
    return f"<urlset>{''.join(f'<url><loc>{each}</loc></url>' for each in addresses)}</urlset>"


def check_build(run, files, **options):
    for name, text in files.items():
        (path := run.folder / "public" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return run.crawl("check", str(run.folder / "public"), **options)


def found(result):
    return sorted((row["url"].rpartition("/")[2], row["kind"], row["detail"]) for row in result.table("problems.csv"))


def targets(result):
    return sorted(detail.partition(": ")[0] for _, _, detail in found(result))


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ("http://localhost:1313/a", "own machine"),
        ("localhost:1313/a", "no scheme"),
        ("//127.0.0.1/a", "own machine"),
        ("http://[::1]/", "own machine"),
        ("http://0.0.0.0:8000", "own machine"),
        ("file:///home/ann/a.pdf", "author's disk"),
        (r"C:\Users\ann\a.pdf", "author's disk"),
        (r"\\server\share\a.pdf", "author's disk"),
        ("HTPPS://a.example", "write https"),
        ("ttp://a.example", "write http"),
        ("mailot:ann@a.example", "write mailto"),
        ("http://https://a.example", "twice"),
        ("http://a b/", "not a valid URL"),
        *((fine, None) for fine in ("ftp://a.example", "tftp://a", "sftp://a", "tel:1", "/localhost", "git+https://a")),
    ],
)
def test_addresses_that_no_visitor_can_follow(written, words):
    why = why_unusable(Page(BASE, b""), written, is_launching=False)
    assert words in why if words else why is None


def test_a_preview_may_link_to_this_machine_until_it_is_audited():
    page = Page("http://127.0.0.1:8000/", b"")
    assert not why_unusable(page, "http://localhost/", is_launching=False)
    assert why_unusable(page, "http://localhost/", is_launching=True)
    assert not why_unusable(page, "http://localhost:8000/", is_launching=True)


@pytest.mark.parametrize(
    ("rules", "path", "target"),
    [
        ("/a /b", "/a/", "/b"),
        ("# old\n/a  /b  302  # since May", "/a", "/b"),
        ("/n/* /blog/:splat", "/n/x/y.html", "/blog/x/y.html"),
        ("/n/* /blog/:splat", "/n", "/blog/"),
        ("/n/* /blog/:splat", "/news", None),
        ("/:year/:slug /p/:slug-:year", "/2020/owls", "/p/owls-2020"),
        ("/* /all\n/a /b", "/a", "/all"),
        ("/a /b\n/* /all", "/a", "/b"),
        ("/caf%C3%A9 /b", "/café", "/b"),
        ("/a /de 302 Language=de", "/a", None),
        ("https://old.example/* https://birds.example/:splat 301!", "/a", None),
        ("https://birds.example/a /b", "/a", "/b"),
    ],
)
def test_the_first_rule_that_holds_for_everyone_answers(rules, path, target):
    rule = RedirectRules(rules, "birds.example").first_for(path)
    assert (rule and rule.target) == target


@given(st.text("/*:ab.(\\ \n", max_size=20), st.text("/ab.", max_size=8))
def test_any_rule_that_answers_is_a_line_of_the_file(text, path):
    rule = RedirectRules(f"/{text} /to/:splat").first_for(f"/{path}")
    assert rule is None or 1 <= rule.line <= text.count("\n") + 1


def test_a_builds_redirects_are_followed_and_checked(run):
    rules = "/team /about/\n/staff /team\n/old /lost\n/n/* /nowhere/:splat\n/x /y\n/y /x\n/* /404.html 404\n"
    page = titled("Home", '<a href="/team#ann">a</a><a href="/staff">b</a><a href="/gone">c</a>')
    files = {"index.html": page, "about/index.html": titled("About", "<p id=ann>"), "404.html": titled("Not found")}
    result = check_build(run, files | {"_redirects": rules}, audit="yes")
    assert targets(result) == ["/gone", "/lost", "/nowhere/:splat", "/staff", "/x", "/y"]
    assert "_redirects:3:1: broken-link: /lost: no such file" in result.stdout
    assert "redirect-chain: /staff: 2 redirects" in result.stdout


def test_addresses_for_machines_are_tested_and_are_no_clicks(run, serve):
    data = {"@context": "/no", "@id": "/no", "logo": {"url": "/logo.png"}, "potentialAction": {"url": "/s?q={q}"}}
    head = (
        '<link rel=alternate hreflang=de href="/de"><link rel=pingback href="/rpc"><meta property=og:url content="/u">'
        f'<meta name=twitter:image content="/card.png"><script type="application/ld+json">{json.dumps(data)}</script>'
    )
    result = run.crawl("check", serve({"/": Answer(titled("Home", head=head)), "/de": html()}).url)
    assert targets(result) == ["/card.png", "/logo.png", "/u"]
    assert [item["reachable"] for item in result.items] == [0, 0]


def test_a_refresh_for_browsers_without_scripts_is_no_forward(run):
    head = '<noscript><meta http-equiv=refresh content="0;url=index.html"></noscript>'
    result = check_build(
        run, {"index.html": titled("Home", '<a href="a.html#x">a</a>'), "a.html": titled("A", "", head)}
    )
    assert [kind for _, kind, _ in found(result)] == ["missing-fragment"]


def test_an_audit_of_a_build(run):
    links = "".join(f'<a href="/{name}.html">x</a>' for name in ("a", "b", "print", "moved"))
    files = {
        "index.html": titled(
            "Home", f'{links}\n<img src="http://birds.example/o.png"><a href="http://a.example">a</a>'
        ),
        "a.html": titled("Owls", "a", f'<link rel=canonical href="{BASE}a">'),
        "b.html": titled("Owls", "b", "<meta name=googlebot content=none>"),
        "print.html": titled("Owls", "c", '<link rel=canonical href="/a.html">'),
        "moved.html": '<meta http-equiv=refresh content="0;url=/a.html">',
        "alone.html": titled("Alone", '<a href="alone.html">me</a>'),
        "o.png": "",
        "sitemap.xml": sitemap(BASE, f"{BASE}a", f"{BASE}alone.html", f"{BASE}lost.html"),
    }
    result = check_build(run, files, audit="yes", base_url=BASE)
    assert [each[:2] for each in found(result)] == [
        ("alone.html", "orphan"),
        ("b.html", "noindex"),
        ("index.html", "mixed-content"),
        ("sitemap.xml", "broken-link"),
    ]
    assert "index.html:2:1: mixed-content" in result.stdout


def test_an_audit_reads_headers_and_names_no_orphan_beyond_a_limit(run, serve):
    hidden = Answer(titled("B"), headers={"X-Robots-Tag": "noindex"})
    site = serve({"/": Answer(titled("Home", '<a href="/a">a</a>')), "/a": Answer(titled("A", '<a href="/b">b</a>'))})
    site.routes |= {"/b": hidden, "/c": Answer(titled("C"))}
    site.routes["/sitemap.xml"] = Answer(sitemap(f"{site.url}/c"), "application/xml")
    assert [each[:2] for each in found(run.crawl("check", site.url, audit="yes"))] == [
        ("b", "noindex"),
        ("c", "orphan"),
    ]
    assert found(run.crawl("check", site.url, audit="yes", depth=1)) == []


def test_a_templates_fault_is_shown_once_and_sound_pages_are_not_listed(run):
    template = '<p>{}</p>\n<div class="footer"><a href="/imprint">i</a>'
    files = {f"blog/{number}.html": titled(number, template.format(number)) for number in range(30)}
    result = check_build(run, files | {"index.html": titled("Home"), "team/a.html": titled("A", "<div>")})
    assert [line.endswith("[on 30 pages]") for line in result.stdout.splitlines()] == [True, True, False]
    assert (len(found(result)), "index.html" in result.stderr) == (61, False)
    sections = re.search(r'<section id="sections">.*?</section>', (result.out / "report.html").read_text(), re.S)[0]
    assert ("blog/" in sections, "team/" in sections, sections.count("<tr>")) == (True, True, 4)


def test_depth_is_clicks_whatever_a_sitemap_lists(run, serve):
    site = serve({"/": linking("/a"), "/a": linking("/old"), "/old": moved("/b"), "/b": html(), "/c": linking("/c")})
    site.routes["/sitemap.xml"] = Answer(sitemap(*(site.url + path for path in ("/a", "/b", "/c"))), "application/xml")
    result = run.crawl("follow", site.url, sitemap="yes")
    assert [result.item(path)["depth"] for path in ("/a", "/old", "/b")] == [1, 2, 2]
    assert result.item("/a")["referrer"] == f"{site.url}/"
    assert f"1 page that only a sitemap leads to: {site.url}/c" in result.stderr


def test_each_old_address_says_where_it_ends_and_how(run, serve):
    new = serve({"/people": html()}, host="127.0.0.2")
    forward = Answer('<meta http-equiv=refresh content="0;url=/team">')
    old = serve({"/team": moved(f"{new.url}/people"), "/staff": forward, "/shop": moved("/closed"), "/": html()})
    starts = " ".join(old.url + path for path in ("/team", "/staff", "/shop", "/"))
    result = run.crawl("follow", starts, depth=0, scope="any")
    ends = {item["url"].removeprefix(old.url): (item["redirect_to"], item["final_status"]) for item in result.items}
    assert (ends["/team"], ends["/staff"]) == ((f"{new.url}/people", 200),) * 2
    assert (ends["/shop"], ends["/"]) == ((f"{old.url}/closed", 404), (None, 200))


def test_odd_metadata_is_no_crash_and_prose_is_no_address(run):
    data = r'{"url": "http://localhost/\udc00", "logo": "/a\ud83d.png"}'
    head = f'<script type="application/ld+json">{data}</script><meta name=image content="An owl. By Ann">'
    result = check_build(run, {"index.html": titled("Home", head=head)}, base_url=BASE)
    assert targets(result) == ["/a\ufffd.png", "http://localhost/\ufffd"]


def test_odd_redirects(run):
    long = "/" + "y" * 300
    rules = (
        "\ufeff/n/*\t/new/:splat\r\n/gone /gone 410\r\n/team /about.html#ann\r\n/bad http://[x\r\n"
        f"/long {long}\r\n/longer/* {long}/:splat\r\n/dev http://localhost:1313/\r\n/slip htps://a.example/\r\n"
    )
    links = '<a href="/n/why%3F.html">a</a><a href="/team#bob">b</a><a href="/bad">c</a>'
    files = {"index.html": titled("Home", links), "new/why?.html": titled("Why"), "about.html": "<p id=ann>"}
    result = check_build(run, files | {"_redirects": rules}, base_url=BASE)
    expected = ["/bad", long, f"{long}/:splat", "http://[x", "http://localhost:1313/", "htps://a.example/"]
    assert targets(result) == sorted(expected)


def test_a_rule_for_a_query_makes_its_address_good(run):
    files = {"index.html": titled("Home", '<a href="/shop?id=7">a</a><a href="mail:a@b.example">b</a>')}
    result = check_build(run, files | {"_redirects": "/shop id=:id /goods/:id 301\n"})
    assert targets(result) == ["mail:a@b.example"]


def test_a_rewrite_is_no_step_of_a_redirect_chain(run):
    rules = "/old /app/inbox\n/older /old\n/app/* /app.html 200\n"
    files = {"index.html": titled("Home", '<a href="/old">a</a><a href="/older">b</a>'), "app.html": titled("App")}
    result = check_build(run, files | {"_redirects": rules}, audit="yes", base_url=BASE)
    assert [detail for *_, detail in found(result)] == [
        f"/older: 2 redirects in a row; link straight to {BASE}app/inbox"
    ]


@pytest.mark.parametrize("base", [BASE, f"{BASE}club/"])
def test_titles_in_a_folder_whose_address_only_its_canonicals_tell(run, base):
    pages = {"index": ("Home", ""), "home": ("Home", ""), "a": ("A", "a"), "print/a": ("A", "a")}
    pages |= {"b": ("B", "b"), "c": ("B", "c")}
    files = {
        f"{name}.html": titled(title, name, f'<link rel=canonical href="{base}{canonical}">')
        for name, (title, canonical) in pages.items()
    }
    result = check_build(run, files, audit="yes")
    assert [each[:2] for each in found(result)] == [("b.html", "duplicate-title"), ("c.html", "duplicate-title")]


def test_a_file_loaded_over_http_is_one_problem_whatever_its_fragments(run):
    icons = '<img src="http://a.example/i.svg#a">\n<img src="http://a.example/i.svg#b">'
    result = check_build(run, {"index.html": titled("Home", icons)}, audit="yes", base_url=BASE)
    assert [kind for _, kind, _ in found(result)] == ["mixed-content"]


def test_an_update_sees_that_a_noindex_header_is_gone(run, serve):
    site = serve({"/": Answer(titled("Home"), headers={"X-Robots-Tag": "noindex"})}, etags=True)
    first = run.crawl("check", site.url, audit="yes")
    assert [kind for _, kind, _ in found(first)] == ["noindex"]
    site.routes["/"] = Answer(titled("Home"))
    assert found(run.crawl("check", site.url, audit="yes", out=first.out)) == []


def test_a_rule_that_answers_every_address_with_a_page_hides_no_missing_asset(run):
    page = titled(
        "Home", '<a href="/inbox">a</a><img src="/logo.png"><script src="/app.js"></script><img src="/old.png">'
    )
    rules = "/old.png /new.png\n/* /index.html 200"
    result = check_build(run, {"index.html": page, "new.png": "", "_redirects": rules})
    assert targets(result) == ["/app.js", "/logo.png"]


def test_a_section_that_only_links_to_itself_is_orphaned_whatever_else_is_broken(run, serve):
    pages = {"/": ["/boom"], "/old": ["/kid"], "/kid": ["/old"], "/head": ["/below"], "/below": []}
    site = serve(
        {path: titled(path, "".join(f'<a href="{to}">a</a>' for to in links)) for path, links in pages.items()}
    )
    site.routes["/boom"] = Answer(status=500)
    listed = sitemap("http://localhost:1/x", *(site.url + path for path in pages))
    site.routes["/sitemap.xml"] = Answer(listed, "application/xml")
    assert [each[:2] for each in found(run.crawl("check", site.url, audit="yes"))] == [
        ("", "broken-link"),
        *((name, "orphan") for name in ("head", "kid", "old")),
        ("sitemap.xml", "broken-link"),
    ]


def test_a_canonical_without_the_base_path_is_named_and_an_audit_fails_it(run):
    files = {"index.html": titled("Home", '<a href="p/">p</a>')}
    files["p/index.html"] = titled("P", head=f'<link rel=canonical href="{BASE}p/">')
    result = check_build(run, files, base_url=f"{BASE}docs/")
    assert (result.code, f"would test: {BASE}p/" in result.stderr) == (0, True)
    assert targets(check_build(run, files, base_url=f"{BASE}docs/", audit="yes")) == [f"{BASE}p/"]


def test_a_templates_relative_link_is_one_finding_that_names_its_few_pages(run):
    result = check_build(run, {f"{name}/index.html": titled(name, '<img src="logo.png">') for name in "abc"})
    (line,) = result.stdout.splitlines()
    assert line.endswith("logo.png: no such file [on 3 pages, also public/b/index.html, also public/c/index.html]")


def test_a_link_to_a_page_that_says_not_found_is_broken_unless_its_address_says_so(run, serve):
    paths = ("/prices", "/404.html", "/help/file-not-found")
    site = serve({"/": linking(*paths)} | dict.fromkeys(paths, titled("File not found")))
    assert targets(run.crawl("check", site.url)) == ["/prices"]
