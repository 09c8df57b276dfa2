"""A date column has one order over all of a crawl's pages."""

import json

import pytest

from tests.support.sites import Answer

FIELDS = 'each = "li"\n[fields]\nname = "i"\nday = { css = "b", type = "date", required = true }\n'


def pages(language, *dates):
    def page(number, date):
        more = f'<a rel=next href="/{number + 1}">Next</a>' if number + 1 < len(dates) else ""
        return f"<!doctype html><html lang={language}><title>t</title><ul><li><i>n{number}</i><b>{date}</b></ul>{more}"

    return {f"/{number}": page(number, date) for number, date in enumerate(dates)}


def scraped(run, tmp_path, site, *more, fields=FIELDS):
    (tmp_path / "f.toml").write_text(fields)
    result = run("scrape", f"{site.url}/0", "--fields", "f.toml", "--paginate", "--delay", "0", "--out", "out", *more)
    return result, [json.loads(line) for line in result.stdout.splitlines()]


@pytest.mark.parametrize("language", ["en", "en-US"])
def test_a_later_page_settles_the_order_of_earlier_ones_in_a_pipe_too(serve, run, tmp_path, language):
    routes = pages(language, "03/04/2021", "25/03/2021", "05/04/2021")
    routes["/1"] = Answer(routes["/1"], pause=0.5)
    result, rows = scraped(run, tmp_path, serve(routes))
    assert (result.code, [row["day"] for row in rows]) == (0, ["2021-04-03", "2021-03-25", "2021-04-05"])


def test_with_both_orders_an_open_date_is_empty_and_named(serve, run, tmp_path):
    result, rows = scraped(run, tmp_path, serve(pages("en-US", "03/04/2021", "25/03/2021", "03/26/2021")))
    assert [row["day"] for row in rows] == [None, "2021-03-25", "2021-03-26"]
    assert result.code == 4
    assert "03/04/2021" in result.stderr


def test_a_resumed_run_keeps_the_order(serve, run, tmp_path):
    site = serve(pages("en-US", "03/04/2021", "25/03/2021", "05/04/2021", "06/04/2021", "07/04/2021"))
    assert scraped(run, tmp_path, site, "-s", "CLOSESPIDER_PAGECOUNT=2")[0].code == 4
    result, rows = scraped(run, tmp_path, site)
    assert (result.code, [row["day"][5:] for row in rows]) == (0, ["04-03", "03-25", "04-05", "04-06", "04-07"])


def test_dates_on_detail_pages_and_in_nested_records_are_settled(serve, run, tmp_path):
    routes = {"/0": "<li><a href=/a>a</a><li><a href=/b>b</a>", "/a": "<p><b>03/04/2021</b><p><b>04/05/2021</b>"}
    fields = 'each = "li"\n[fields]\nname = "a"\n[detail]\nlink = "a"\n[detail.fields]\n'
    fields += 'visits = { each = "p", fields = { day = { css = "b", type = "date" } } }\n'
    result, rows = scraped(run, tmp_path, serve(routes | {"/b": "<p><b>25/03/2021</b>"}), fields=fields)
    assert (result.code, rows[0]["visits"]) == (0, [{"day": "2021-04-03"}, {"day": "2021-05-04"}])


def test_a_date_that_a_feed_had_before_it_was_settled_is_named(serve, run, tmp_path):
    site = serve(pages("en", "03/04/2021", "25/03/2021"))
    result, _ = scraped(run, tmp_path, site, "-s", "FEED_EXPORT_BATCH_ITEM_COUNT=1", "-O", "part%(batch_id)d.jsonl")
    assert json.loads((tmp_path / "part1.jsonl").read_text())["day"] is None
    assert result.code == 4
    assert "day was put right once" in result.stderr
