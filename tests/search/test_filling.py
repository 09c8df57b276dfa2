from datetime import date
from email import message_from_bytes
from urllib.parse import parse_qsl, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webcrawl.reading.page import Page
from webcrawl.search.forms.filled_form import FormError, NoSearchFormError, fill_search_form

URL = "https://site.example/"
RANGE = {"date_from": date(2020, 1, 31), "date_to": date(2021, 2, 3)}


def sent(controls, query="otter", attributes="", encoding="utf-8", **options):
    html = f"<form action='/search?old=1#top' {attributes}><input name=q>{controls}</form>"
    return fill_search_form(Page.of_html(html, URL, encoding), query, **options).submission


def menu(name, labels):
    return f"<select name={name}><option value=''>-" + "".join(f"<option>{label}" for label in labels) + "</select>"


@pytest.mark.parametrize(
    ("controls", "rest"),
    [
        ("<input type=hidden name=t value=1><input name=off value=1 disabled>", "&t=1"),
        ("<fieldset disabled><input type=hidden name=t value=1></fieldset>", ""),
        ("<input type=checkbox name=a checked><input type=checkbox name=b>", "&a=on"),
        (
            "<select name=s><option>a<option selected value=2>b</select><select name=m multiple><option>a</select>",
            "&s=2",
        ),
        ("<input type=image name=go alt=Search>", "&go.x=1&go.y=1"),
        ('<input type=submit name=b value="I\'m feeling lucky"><input type=submit name=a value=Go>', "&a=Go"),
        ("<button name=go value=1>Go</button><button name=all value=1>Search</button>", "&all=1"),
        ("<button name=d>Delete</button><button name=s value=1>Search</button>", "&s=1"),
    ],
)
def test_sends_what_a_browser_would(controls, rest):
    assert sent(controls).url == f"{URL}search?q=otter{rest}"


@pytest.mark.parametrize(
    ("attributes", "encoding", "expected"),
    [
        ("", "utf-8", "%C3%A9%D1%8F"),
        ("", "iso-8859-1", "%E9%26%231103%3B"),
        ("accept-charset='nonsense windows-1251'", "utf-8", "%26%23233%3B%FF"),
        ("", "utf-16le", "%C3%A9%D1%8F"),
    ],
)
def test_charsets(attributes, encoding, expected):
    assert sent("", "éя", attributes, encoding=encoding).url == f"{URL}search?q={expected}"


@given(st.text(st.characters(codec="utf-8", exclude_characters="\r\n"), min_size=1))
def test_any_query_arrives_unchanged(query):
    assert parse_qsl(urlsplit(sent("", query).url).query) == [("q", query)]


def test_post_keeps_the_query_string_of_the_action():
    submission = sent("", attributes="method=POST")
    assert (submission.method, submission.url, submission.body) == ("POST", URL + "search?old=1", b"q=otter")


def test_multipart():
    submission = sent("", attributes="method=post enctype=multipart/form-data")
    message = message_from_bytes(": ".join(submission.headers[0]).encode() + b"\r\n\r\n" + submission.body)
    parts = [
        (part.get_param("name", header="content-disposition"), part.get_payload()) for part in message.get_payload()
    ]
    assert parts == [("q", "otter")]


@pytest.mark.parametrize(
    ("controls", "values"),
    [
        ("<input type=date name=a><input type=date name=b>", ["2020-01-31", "2021-02-03"]),
        ("Before <input type=month name=a> After <input type=month name=b>", ["2021-02", "2020-01"]),
        ("<input name=a placeholder=TT.MM.JJJJ><input name=b placeholder=jj/mm/aaaa>", ["31.01.2020", "03/02/2021"]),
        ("<input name=a placeholder=12/31/1999><input name=b placeholder=31-12-99>", ["01/31/2020", "03-02-21"]),
        ("<input name=year_from><input name=year_to>", ["2020", "2021"]),
        (
            "".join(
                menu(f"d{n}", range(1, 32))
                + menu(f"m{n}", ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"])
                + menu(f"y{n}", range(2010, 2030))
                for n in (1, 2)
            ),
            ["31", "Jan", "2020", "3", "Feb", "2021"],
        ),
    ],
)
def test_date_ranges(controls, values):
    assert [value for _, value in parse_qsl(urlsplit(sent(controls, **RANGE).url).query)] == ["otter", *values]


def test_dates_choose_the_form_that_takes_them():
    simple = "<form role=search><input type=search name=q></form>"
    dated = "<form><input name=w><input type=date name=a><input type=date name=b></form>"
    assert fill_search_form(Page.of_html(simple + dated, URL), "otter", **RANGE).form.index == 1
    with pytest.raises(FormError, match="no field for date_from"):
        fill_search_form(Page.of_html(simple, URL), "otter", **RANGE)


def test_selectors_overrule_a_guess_but_not_a_hazard():
    html = """<form><input name=q></form><form id=odd method=post><input name=a><input name=b></form>
              <form id=in method=post><input name=u><input type=password name=p></form>"""
    assert fill_search_form(Page.of_html(html, URL), "x", form="#odd").submission.body == b"a=x&b="
    assert fill_search_form(Page.of_html(html, URL), "x", field="[name=b]").submission.body == b"a=&b=x"
    with pytest.raises(FormError, match="password"):
        fill_search_form(Page.of_html(html, URL), "x", form="#in")
    with pytest.raises(NoSearchFormError, match="#absent"):
        fill_search_form(Page.of_html(html, URL), "x", form="#absent")


@pytest.mark.parametrize(
    ("button", "ending"),
    [
        ("<input type=submit name=btnSearch value=Go>", b"btnSearch=Go"),
        ("<a href=\"javascript:__doPostBack('go','')\">Search</a>", b"__EVENTTARGET=go&__EVENTARGUMENT="),
    ],
)
def test_a_form_around_the_whole_page(button, ending):
    html = f"""<form method=post><input type=hidden name=__VIEWSTATE value=v><input name=user>
               <input type=password name=pw><input type=submit name=in value='Log in'>
               <input name=txtSearch>{button}</form>"""
    assert (
        fill_search_form(Page.of_html(html, URL), "x").submission.body
        == b"__VIEWSTATE=v&user=&pw=&txtSearch=x&" + ending
    )


def test_a_form_that_only_a_script_can_send():
    filled = fill_search_form(
        Page.of_html("<form><input id=box type=search><button id=go>Go</button></form>", URL), "x"
    )
    assert (filled.submission, filled.in_browser.field, filled.in_browser.button) == (None, "#box", "#go")
