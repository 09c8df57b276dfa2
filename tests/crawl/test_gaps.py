"""What a run lacks decides its status, and what may be removed. The crawls run in this process."""

import asyncio
import gzip
import sqlite3
import uuid
from contextlib import closing
from pathlib import Path

import pytest
import scrapy

from tests.support.sites import Answer, html, image, linking, moved, text
from webcrawl import api
from webcrawl.fetching import body
from webcrawl.middlewares import second_look
from webcrawl.store import gaps, runs
from webcrawl.store.database import Store
from webcrawl.web.reasons import Cause

NOFOLLOW = "<meta name=robots content=nofollow>"
OTHERS = {f"/{word}": html(f"all about {word}") for word in ("ash", "elm", "fir", "oak", "yew", "box", "bay", "fig")}


@pytest.fixture
def crawl(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(second_look, "PAUSE", 0)
    return lambda spider, site, **options: api.crawl(
        spider, f"{site.url}/", **{"out": "out", "delay": 0, "delay_factor": 0, **options}
    )


def recorded(result):
    with Store(result.out) as store:
        run = runs.last_run(store)
        assert run.status == result.status
        return run.headline, {gap.cause: gap.count for gap in gaps.of_run(store, run.id)}


def removed(result):
    return [item["url"].rpartition("/")[2] for item in result.items if item["change"] == "removed"]


def copy_of(result):
    return "".join(file.read_text() for file in sorted(Path(result.out, "site").rglob("*.html")))


def test_a_pages_gap_outlasts_a_304_and_a_resume_and_ends_with_its_cause(serve, crawl, monkeypatch):
    monkeypatch.setattr(body, "MAX_PARSE_SIZE", 70_000)
    site = serve({"/": linking("/big", *OTHERS), "/big": linking("/behind"), "/behind": html()} | OTHERS, etags=True)
    crawl("mirror", site)
    site.routes["/big"] += " " * 200_000
    for _ in range(2):
        result = crawl("mirror", site, prune=True)
        assert (result.status, recorded(result)[1], removed(result)) == (4, {Cause.TOO_LARGE: 1}, [])
    with closing(sqlite3.connect("out/crawl.sqlite")) as db, db:
        db.execute("UPDATE runs SET state = 'unfinished'")
    site.log.clear()
    assert (crawl("mirror", site, prune=True).status, site.targets) == (4, [])
    site.routes["/big"] = html()
    result = crawl("mirror", site, prune=True)
    assert (recorded(result), removed(result)) == (("complete", {Cause.UNLINKED: 1}), ["behind"])


def test_what_nofollow_holds_back_is_counted_and_not_removed(serve, crawl):
    site = serve({"/": linking("/hub"), "/hub": linking("/a"), "/a": linking("/b"), "/b": html()})
    crawl("follow", site)
    site.routes["/hub"] = linking("/a").replace("<head>", f"<head>{NOFOLLOW}")
    result = crawl("follow", site)
    assert (result.status, recorded(result)[1], removed(result)) == (0, {Cause.NOFOLLOW: 1}, [])


def test_a_failing_page_holds_back_removals_unless_it_never_worked(serve, crawl):
    site = serve({"/": linking("/old"), "/old": html()})
    crawl("follow", site)
    site.routes = {"/": linking("/new"), "/new": text("", 500)}
    assert [removed(crawl("follow", site)) for _ in range(2)] == [[], ["old"]]


@pytest.mark.parametrize(("status", "code"), [(404, 0), (400, 0), (403, 4), (501, 4)])
def test_a_dead_link_is_no_loss_and_a_refusal_is(serve, crawl, status, code):
    assert crawl("follow", serve({"/": linking("/a"), "/a": text("", status)})).status == code


@pytest.mark.parametrize(("root", "code"), [("<div id=app></div>", 4), ("", 0)])
def test_a_page_that_waits_for_scripts_to_fill_it_is_a_loss(serve, crawl, root, code):
    assert crawl("mirror", serve({"/": html(f"{root}<script>start()</script>")})).status == code


def test_a_size_limit_that_the_user_gave_is_a_wish(serve, crawl):
    result = crawl("mirror", serve({"/": linking("/a"), "/a": text("x" * 5000)}), max_size="2KB")
    assert (result.status, recorded(result)[1]) == (0, {Cause.SIZE_LIMIT: 1})


@pytest.mark.parametrize(
    "outage", [html("Hetkinen"), Answer(status=202), Answer(status=204), moved("/closed")], ids=range(4)
)
def test_an_outage_of_two_pages_that_outlasts_the_second_look_replaces_neither(serve, crawl, outage):
    site = serve({"/": linking(*OTHERS), "/closed": html("<h1>Be back soon</h1>")} | OTHERS)
    crawl("mirror", site)
    site.routes |= {"/ash": outage, "/elm": outage, "/oak": html("all about oak trees")}
    result = crawl("mirror", site, prune=True)
    assert (result.status, site.targets.count("/ash")) == (4, 3)
    assert all(f"all about {words}" in copy_of(result) for words in ("ash", "elm", "oak trees"))
    assert "all about ash" not in copy_of(crawl("mirror", site, prune="force"))


SIGN_ON = "http://127.0.0.2:9/realms/staff/auth?client_id=docs&response_type=code"


@pytest.mark.parametrize("wall", ["/accounts/login/?next=/ash", "/konto/anmelden?next=%2Fash", SIGN_ON])
def test_a_page_that_now_asks_for_a_sign_in_is_a_loss_and_is_kept(serve, crawl, wall):
    site = serve({"/": linking(*OTHERS)} | OTHERS)
    crawl("mirror", site, assets="scope")
    site.routes["/ash"] = moved(wall)
    for _ in range(2):
        result = crawl("mirror", site, assets="scope", prune=True)
        assert (result.status, recorded(result)[1]) == (4, {Cause.SIGN_IN: 1})
        assert "all about ash" in copy_of(result)
    assert crawl("mirror", site, assets="scope", prune="force").status == 0


@pytest.mark.parametrize("wall", ["/accounts/login/?next={}", "/kirjaudu"])
@pytest.mark.parametrize(("open_pages", "status", "cause"), [(OTHERS, 0, Cause.MEMBERS_ONLY), ({}, 4, Cause.SIGN_IN)])
def test_pages_for_members_are_counted_and_are_a_loss_if_they_are_most(serve, crawl, wall, open_pages, status, cause):
    closed = {path: moved(wall.format(path)) for path in ("/a", "/b", "/c")}
    form = html("<form method=post><input name=u><input name=p type=password></form>")
    result = crawl("follow", serve({"/": linking(*closed, *open_pages), "*": form} | closed | open_pages))
    assert (result.status, recorded(result)[1][cause]) == (status, 3)


@pytest.mark.parametrize(("is_outage", "status"), [(True, 4), (False, 0)])
def test_equal_pages_are_an_outage_if_the_start_page_has_become_the_same(serve, crawl, is_outage, status):
    notice = html("<p>Palvelu on tilapäisesti poissa käytöstä.")
    fronts = iter([linking(*OTHERS), notice if is_outage else linking(*OTHERS)])
    site = serve({"/": lambda _: next(fronts)} | dict.fromkeys(OTHERS, notice))
    assert (crawl("mirror", site).status, site.targets.count("/")) == (status, 2)
    site.routes = {"/": linking(*OTHERS)} | OTHERS
    assert "Palvelu" not in copy_of(crawl("mirror", site))


@pytest.mark.parametrize(("status", "code"), [(404, 0), (403, 4), (503, 4)])
def test_another_hosts_asset_is_needless_only_if_it_is_gone(serve, crawl, status, code):
    other = serve({"/a.png": text("", status)}, host="127.0.0.2")
    assert crawl("mirror", serve({"/": html(f"<img src={other.url}/a.png>")})).status == code


@pytest.mark.parametrize(("pager", "code"), [("", 0), ("<a href='/?page=3'>3</a>", 4)])
def test_a_dead_next_page_is_a_loss_if_the_pager_shows_later_ones(serve, crawl, pager, code):
    site = serve({"/": html(f"<b>1</b><a rel=next href='/?page=2'>Next</a>{pager}"), "/?page=2": text("", 404)})
    assert crawl("scrape", site, css="b", paginate=True).status == code


def test_the_headline_weighs_what_was_left_out_against_the_sites_own_pages(serve, crawl):
    elsewhere = [f"http://127.0.0.2:9/{number}" for number in range(9)]
    assert recorded(crawl("follow", serve({"/": linking(*elsewhere)})))[0] == "complete"
    pictures = "".join(f"<img src=/{number}.png>" for number in range(20))
    site = serve({"/": linking(*OTHERS).replace("<head>", f"<head>{NOFOLLOW}{pictures}"), "*": image(1)})
    assert "8 of the 9" in recorded(crawl("mirror", site, out="copy"))[0]


def test_a_move_that_names_the_old_address_is_no_sign_in(serve, crawl):
    site = serve({"/": linking(*OTHERS), "/new?redirected_from=/ash": html("all about ash trees")} | OTHERS)
    crawl("mirror", site)
    site.routes["/ash"] = moved("/new?redirected_from=/ash")
    result = crawl("mirror", site)
    assert (result.status, "ash trees" in copy_of(result)) == (0, True)


@pytest.mark.parametrize(("path", "status"), [("/authors", 4), ("/connect/forge", 0)])
def test_cookies_that_expire_behind_a_single_sign_on_are_a_loss(serve, crawl, path, status):
    Path("cookies.txt").write_text("# Netscape HTTP Cookie File\n127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\tk3j4h5g6f7\n")
    site = serve({"/": linking(path), path: moved(SIGN_ON)})
    assert crawl("follow", site, assets="scope", cookies="cookies.txt").status == status


def test_a_page_that_breaks_off_replaces_nothing_and_prunes_nothing(serve, crawl):
    site = serve({"/": linking(*OTHERS)} | OTHERS)
    before = copy_of(crawl("mirror", site))
    site.routes["/"] = site.routes["/"][:-70]
    result = crawl("mirror", site, prune=True)
    assert (result.status, copy_of(result)) == (4, before)


def test_a_page_that_has_grown_too_large_to_download_keeps_its_links(serve, crawl, monkeypatch):
    monkeypatch.setattr(body, "MAX_PARSE_SIZE", 70_000)
    site = serve({"/": linking("/big"), "/big": linking("/behind"), "/behind": html()})
    crawl("follow", site)
    site.routes["/big"] += " " * 200_000
    result = crawl("follow", site)
    assert (result.status, [item["outcome"] for item in result.items]) == (4, ["fetched", "failed", "fetched"])


def test_a_listings_next_page_that_redirects_once_is_asked_for_again(serve, crawl):
    site = serve({"/": html("<b>1</b><a rel=next href=/2>Next</a>"), "/2": html("<b>2</b>"), "/closed": html()})
    crawl("scrape", site, css="b", paginate=True)
    answers = iter([moved("/closed"), site.routes["/2"]])
    site.routes["/2"] = lambda _: next(answers)
    assert [item["value"] for item in crawl("scrape", site, css="b", paginate=True).items] == ["1", "2"]


def test_a_page_that_was_really_rewritten_is_confirmed_by_a_304(serve, crawl):
    site = serve({"/": html("<b>old words</b>")}, etags=True)
    crawl("scrape", site, css="b")
    site.routes["/"], site.log = html("<b>something else</b>"), []
    result = crawl("scrape", site, css="b")
    assert (result.status, [item["value"] for item in result.items]) == (0, ["something else"])
    assert [asked.status for asked in site.log if asked.target == "/"] == [200, 304]


@pytest.mark.parametrize(("header", "option"), [("Accept-Language", "header"), ("User-Agent", "user_agent")])
def test_a_304_does_not_stand_for_a_request_with_other_headers(serve, crawl, header, option):
    def negotiated(asked):
        headers = {"Last-Modified": "Mon, 01 Mar 2021 10:00:00 GMT", "Vary": f"Accept-Encoding, {header}"}
        status = 304 if asked.headers["If-Modified-Since"] else 200
        return Answer("" if status == 304 else html(f"<b>{asked.headers[header]}</b>"), status=status, headers=headers)

    site, prefix = serve({"/": negotiated}), f"{header}: " if option == "header" else ""
    for value in ("de", "en", "en"):
        assert [item["value"] for item in crawl("scrape", site, css="b", **{option: prefix + value}).items] == [value]
    assert site.log[-1].status == 304, [(a.target, a.status, dict(a.headers)) for a in site.log]


def test_a_name_alone_makes_no_view_or_session_id_a_trap(serve, crawl):
    session, talk = f"sid={'f' * 32}", f"/talk?sessionid={uuid.UUID(int=7)}"
    routes = {
        "/": linking("/wiki", "/forum", "/endless", "/firm?action=history", talk),
        "/wiki": linking("/w?title=A&action=edit", "/w?title=A&action=history"),
        "/forum": linking(f"/t?n=1&{session}", f"/t?n=2&{session}"),
        "/endless": lambda _: linking(f"/endless?sid={uuid.uuid4().hex}"),
    }
    site = serve(routes | {"*": lambda asked: html(asked.target)})
    assert crawl("follow", site).status == 0
    asked = {target for target in site.targets if "?" in target and not target.startswith("/endless")}
    assert asked == {"/firm?action=history", "/w?title=A&action=history", talk, "/t?n=1", "/t?n=2"}
    assert len(site.targets) < 13


def test_a_local_file_is_checked_whatever_it_is_called(crawl, tmp_path):
    for name in ("logout", "item/7/delete", "all/all/all/all/all"):
        (tmp_path / "site" / name).mkdir(parents=True)
        (tmp_path / "site" / name / "index.html").write_text(html("<b>unclosed"))
    (tmp_path / "site/index.html").write_text(linking("logout/", "item/7/delete/", "all/all/all/all/all/"))
    result = api.crawl("check", "site")
    assert (result.status, sum(item["problems"] for item in result.items)) == (3, 3)


@pytest.mark.parametrize("start", [text("no page"), linking("/a").replace("<head>", f"<head>{NOFOLLOW}")], ids=range(2))
def test_a_check_that_tested_nothing_has_not_passed(serve, crawl, start):
    result = crawl("check", serve({"/": start}))
    assert (result.status, Cause.UNTESTED in recorded(result)[1]) == (4, True)


@pytest.mark.parametrize(("last", "code"), [("<p>No results found.", 0), ("", 0), ("<p>Hetkinen", 4)])
def test_a_listings_empty_page_must_show_that_it_is_the_end(serve, crawl, last, code):
    site = serve({"/": html("<b>1</b><a rel=next href=/2>Next</a>"), "/2": html(last)})
    assert crawl("scrape", site, css="b", paginate=True).status == code


def test_a_crawl_delay_is_kept_or_the_site_is_left_alone(serve, crawl):
    site = serve({"/robots.txt": text("User-agent: *\nCrawl-delay: 86400"), "/": html()})
    result = crawl("follow", site)
    assert (result.status, site.targets, "delay=86400" in recorded(result)[0]) == (1, [], True)


class CatchingUp(scrapy.Spider):
    name = "catching_up"

    def parse(self, response):
        yield response.follow("/older")
        yield {"newest": response.text}
        raise scrapy.exceptions.CloseSpider("caught up")


def test_a_spider_that_closes_itself_has_finished(serve, crawl):
    site = serve({"/older": Answer(pause=0.2)})
    for newest in ("20", "22"):
        site.routes["/"] = text(newest)
        result = crawl(CatchingUp, site, concurrency=1)
        assert (result.status, {"newest": newest} in list(result.items)) == (0, True)
    assert "caught up" in recorded(result)[0]


class Monitored(scrapy.Spider):
    name = "monitored"

    def parse(self, response):
        return None

    async def closed(self, reason):
        await asyncio.sleep(0.3)
        raise AssertionError("too few items")


class MonitoredAtOnce(Monitored):
    def closed(self, reason):
        raise AssertionError("too few items")


@pytest.mark.parametrize("spider", [Monitored, MonitoredAtOnce])
def test_a_handler_that_fails_as_the_spider_closes_is_a_loss(serve, crawl, spider):
    result = crawl(spider, serve({"/": html()}))
    assert (result.status, "too few items" in recorded(result)[0]) == (4, True)


def test_links_that_wait_for_their_turn_are_not_called_skipped(serve, crawl):
    filters = [f"/?a={a}&b={b}" for a in range(9) for b in range(9)]
    result = crawl("follow", serve({"/": linking(*filters)}), max_bytes="30KB")
    assert (result.status, {item["outcome"] for item in result.items}) == (4, {"fetched"})
    assert recorded(result)[1] == {Cause.STOPPED: 1}


def test_a_store_of_format_2_keeps_its_notes_as_gaps(tmp_path):
    packed = Path(__file__).parents[1] / "store/store_v2.sqlite.gz"
    (tmp_path / "crawl.sqlite").write_bytes(gzip.decompress(packed.read_bytes()))
    with Store(tmp_path) as store:
        found = {gap.cause: gap.example.rpartition("/")[2] for gap in gaps.of_pages(store)}
        assert found == {Cause.NEEDS_SCRIPTS: "app", Cause.NOFOLLOW: "closed"}
        assert (store.value("PRAGMA user_version"), store.value("SELECT count(*) FROM latest")) == (3, 5)
        assert store.value("SELECT url FROM urls WHERE never_read_since").endswith("/broken")
        assert any(
            "75 °C".encode() in store.bodies.read(row[0]) for row in store.db.execute("SELECT digest FROM bodies")
        )
