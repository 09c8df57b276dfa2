"""Views of known pages are skipped on the evidence of samples, and content that looks like them is not."""

import re
from hashlib import sha1
from pathlib import Path

import pytest

from tests.support.sites import Answer, html, linking, moved, text
from webcrawl import api
from webcrawl.web import sampling

NAMES = [a + b for a in ("al", "bo", "cu", "di", "el", "fa") for b in ("ra", "ne", "li", "to", "mu")]
NOINDEX = "<meta name=robots content=noindex>"


@pytest.fixture
def mirror(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return lambda site, path="/": api.crawl("mirror", site.url + path, out="out", delay=0, delay_factor=0)


def topic(name, *links):
    posts = "".join(f"<p>{word} {name}</p>" for word in ("Seen by", "Heard by", "Drawn by"))
    return html(f"<h1>{name}</h1>{posts}" + "".join(f'<a href="{link}">view</a>' for link in links))


def topics(link, view):
    """Thirty pages, each with one link to a view of itself. `view` gets the page's name."""

    def answer(asked):
        name = next(each for each in NAMES if each in asked.target)
        return topic(name, link.format(name)) if asked.target == f"/t/{name}" else view(name)

    return {"/": linking(*(f"/t/{name}" for name in NAMES)), "*": answer}


def views_asked(site):
    return [each for each in site.targets if not re.fullmatch(r"/(t/[a-z]+)?", each)]


@pytest.mark.parametrize(
    ("link", "view"),
    [
        ("?post=7", lambda name: topic(name, "?post=7")),
        ("?format=csv", lambda name: Answer(f"name,note\n{name},Seen by {name}", "text/csv")),
        ("?action=info", lambda name: html(f"Facts about {name}: {len(name)} edits", NOINDEX)),
        ("/w.php?title={}&oldid=5", lambda name: html(f"Old version of {name}", NOINDEX)),
        ("/t/change/{}", lambda name: moved(f"/login?next=/t/change/{name}")),
    ],
)
def test_a_view_that_adds_nothing_is_sampled_and_leads_to_its_page_in_the_copy(serve, mirror, link, view):
    site = serve(topics(link, view))
    assert (mirror(site).status, len(views_asked(site))) == (0, 5)
    pages = [file.read_text() for file in Path("out/site").rglob("*.html")]
    assert sum(site.url in page for page in pages) <= 5  # the samples that failed


@pytest.mark.parametrize(
    ("link", "view"),
    [
        ("?tab=reviews", lambda name: html(f"<h1>{name}</h1>" + ("Lovely" if name == "dili" else "No reviews yet"))),
        ("?day=2", lambda name: topic(name, "?day=2").replace("<h1>", f"<p>Rain: {NAMES.index(name) % 3} mm<h1>")),
        ("?version=1", lambda name: html(f"The draft says {name[::-1]}", NOINDEX)),
        ("?format=csv", lambda name: Answer(f"1,2,3\n4,5,{NAMES.index(name)}", "text/csv")),
        ("?format=pdf", lambda name: Answer(b"%PDF-\0" + name.encode(), "application/pdf")),
        ("?lang=de", lambda name: html("Gesehen") if name == "dili" else text("", 404)),
        ("?lang=de", lambda name: html("Gesehen") if name == "dili" else topic(name, "?lang=de")),
        ("?version=2", lambda name: html("Redrawn") if name == "dili" else topic(name, "?version=2")),
        ("?year=2019", lambda name: html(" ".join(map(str, name.encode())), NOINDEX)),
        ("/t/de/{}", lambda name: topic(name, f"/t/de/{name}")),
        ("/t/raw/{}", lambda name: text(f"Seen by {name}")),
    ],
)
def test_a_view_that_may_have_content_is_fetched_on_every_page(serve, mirror, link, view):
    site = serve(topics(link, view))
    assert (mirror(site).status, len(views_asked(site))) == (0, len(NAMES))


@pytest.mark.parametrize("shown", ['<img src="/media?id={}">', '<video src="/media{}"></video>'])
def test_a_view_that_differs_only_in_its_picture_or_film_is_fetched(serve, mirror, shown):
    pages = topics("?side=back", lambda name: topic(name, "?side=back").replace("<h1>", shown.format(name) + "<h1>"))
    site = serve(pages | {"*": lambda asked: text("pixels") if "/media" in asked.target else pages["*"](asked)})
    assert (mirror(site).status, sum("side=back" in each for each in site.targets)) == (0, len(NAMES))


def test_closed_issues_are_found_in_the_one_project_that_has_any(serve, mirror):
    def issues(asked):
        name = asked.target.split("/")[1]
        if "/issue/" in asked.target:
            return html(asked.target)
        closed = ["shut"] if asked.target == "/dili/issues?state=closed" else []
        rows = "".join(f'<li><a href="/{name}/issue/{each}">{each} {name}</a>' for each in closed)
        return html(f'<h1>{name}</h1><a href="?state=closed">Closed</a><ul>{rows}</ul>')

    site = serve({"/": linking(*(f"/{name}/issues" for name in NAMES)), "*": issues})
    assert (mirror(site).status, "/dili/issue/shut" in site.targets) == (0, True)


@pytest.mark.parametrize("digits", [12, 40])
def test_each_revision_is_saved_and_its_other_views_are_sampled(serve, mirror, digits):
    revisions = {sha1(name.encode()).hexdigest()[:digits]: name for name in NAMES[:15]}

    def forge(asked):
        _, _, revision, *file = asked.target.split("/")
        if file:
            return html(f"Notes of {file[0][:-3]}")
        links = linking(*(f"/{view}/{revision}/{name}.py" for view in ("src", "blame") for name in NAMES))
        return links.replace("<body>", f"<body>Notes of {revisions[revision][::-1]}")

    site = serve({"/": linking(*(f"/commit/{each}" for each in revisions)), "*": forge})
    assert mirror(site).status == 0
    assert (sum("/commit/" in each for each in site.targets), len(site.targets) < 50) == (15, True)


@pytest.mark.parametrize(("has_own_words", "exports"), [(False, 3), (True, 30)])
def test_exports_of_filtered_pages_are_sampled_unless_they_say_more(serve, mirror, has_own_words, exports):
    def birds(asked):
        path, _, query = asked.target.partition("?")
        name = query.removeprefix("kind=")
        if path == "/birds.csv":
            return Answer(f"{name},{name[::-1] if has_own_words else name}", "text/csv")
        return topic(name, f"/birds.csv?{query}") if query else linking(*(f"/birds?kind={each}" for each in NAMES))

    site = serve({"*": birds})
    assert (mirror(site, "/birds").status, sum(".csv" in each for each in site.targets)) == (0, exports)


def test_a_length_that_doubles_is_followed_to_the_last_entry_and_no_further(serve, mirror):
    entries = [a + b for a in NAMES[:15] for b in NAMES[:10]]

    def log(asked):
        path, _, query = asked.target.partition("?")
        if path != "/log":
            return html(path)
        count = int(query.removeprefix("count=") or 10)
        rows = "".join(f'<li><a href="/entry/{each}">{each}</a>' for each in entries[:count])
        return html(f'<a href="?count={count // 2}">less</a> <a href="?count={count * 2}">more</a><ul>{rows}</ul>')

    site = serve({"*": log})
    assert (mirror(site, "/log").status, sum("/entry/" in each for each in site.targets)) == (0, len(entries))
    assert sum("count=" in each for each in site.targets) < 30


def test_endless_copies_that_are_no_listings_are_a_loss(serve, mirror, monkeypatch):
    monkeypatch.setattr(sampling, "MOST_COPIES", 40)

    def blank(asked):
        others = (f"/?{'&'.join(f'{k}=on' for k in sorted(asked.fields.keys() ^ {name}))}" for name in NAMES)
        return html("Nothing here" + "".join(f'<a href="{each}">set</a>' for each in others))

    site = serve({"/": blank})
    assert (mirror(site).status, len(site.targets) < 300) == (4, True)


def test_the_summary_gives_the_deny_for_a_costly_family(serve, run):
    pages = [f"/shop/7/list?id={number}" for number in range(60)]
    site = serve({"/": linking(*pages, "/shop/7/about"), "*": lambda asked: html(asked.target)})
    deny = re.search(r"list\? took 60 requests .* --deny '(.*)'", run.crawl("follow", site.url).stderr)[1]
    site.log.clear()
    run.crawl("follow", site.url, "again", deny=deny)
    assert site.targets == ["/", "/shop/7/about"]


def test_the_summary_names_an_index_or_a_sitemap_that_was_not_used(serve, run):
    hidden = html('<a href="/orphan">Orphan</a>', "<meta name=robots content=nofollow>")
    robots = text("Sitemap: http://127.0.0.1/map.xml")
    site = serve({"/": html('<a href="/all">All pages</a>'), "/all": hidden, "/robots.txt": robots})
    said = run.crawl("mirror", site.url)
    assert "/all, which looks like the site's index" in said.stderr
    assert "map.xml; sitemap=yes" in said.stderr
