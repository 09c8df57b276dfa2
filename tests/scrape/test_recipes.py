"""Every command in docs/scraping.md prints what the page says."""

import json
import re
import shlex
import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path

import openpyxl

from tests.support.sites import Answer, html

PAGE = (Path(__file__).parents[2] / "docs/scraping.md").read_text("utf-8")
BOOKS = {1: ("Emma", "£7.50"), 2: ("Ulysses", "£1,250.00"), 3: ("Beloved", "ask us")}
MENU = "<nav><a href=/about>About</a> <a href=/hours>Hours</a></nav>"


def shelf(*numbers):
    books = (
        f"<li class=book><h2><a href=/book/{n}>{BOOKS[n][0]}</a></h2><span class=price>{BOOKS[n][1]}</span>"
        for n in numbers
    )
    return f"{MENU}<ul>{''.join(books)}</ul>"


def book(n):
    return html(
        f"<h1>{BOOKS[n][0]}</h1><p class=printed>{n} March 2021<p>ISBN 10{n}</p>"
        "<p class=review><b>Ann</b><i>4 stars</i>"
        '<script id=state>window.state = {"stock": {"left": 3}};</script>'
    )


def service(asked):
    page = int(asked.fields.get("page", 1))
    body = json.dumps({"items": [{"id": page}], "more": "?page=2" if page == 1 else None})
    return Answer(body, "application/json", 200 if asked.headers["X-Key"] == "secret" else 401)


SHOP = {
    "/books": html(shelf(1, 2) + "<a rel=next href=?page=2>Next</a>"),
    "/books?page=2": html(shelf(3)),
    **{f"/book/{n}": book(n) for n in BOOKS},
    "/hours": html(
        "<table><tr><th rowspan=2>Shop<th colspan=2>Hours<tr><th>From<th>To"
        "<tr><td rowspan=2>Bath<td>9<td>12<tr><td>14<td>17</table>"
    ),
    "/about": html(f"{MENU}<h1>About us</h1><p>We sell <b>old</b> books.</p><footer>Legal</footer>"),
    "/api": service,
}


def test_the_recipes(serve, run, tmp_path):
    site = serve(SHOP)
    page = PAGE.replace("https://shop.example", site.url)
    for name, text in re.findall(r"```toml\n# (\S+)\n(.*?)```", page, re.S):
        (tmp_path / name).write_text(text, "utf-8")
    recipes = re.findall(r"^\$ webcrawl (.*?)\n(.*?)(?=^\$ |^```)", page, re.S | re.M)
    assert len(recipes) == page.count("$ webcrawl") > 10
    for command, printed in recipes:
        before = len(site.targets)
        result = run(*shlex.split(command), "--delay", "0")
        assert (result.code, result.stdout) == (0, printed), command
        assert (len(site.targets) == before) == ("--offline" in command or site.url not in command)
    sheet = openpyxl.load_workbook(tmp_path / "books.xlsx").active
    assert [cell.value for cell in sheet[2]][1:4] == ["Emma", 7.5, datetime(2021, 3, 1)]
    with closing(sqlite3.connect(tmp_path / "books.sqlite")) as db:
        assert db.execute("SELECT title, price FROM items").fetchall() == [("Emma", 7.5), ("Ulysses", 1250)]
