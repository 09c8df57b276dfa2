"""Controls by their labels, tables of queries, terms, and forms that speak of a register."""

from pathlib import Path
from urllib.parse import urlsplit

import pytest

from webcrawl.messages.errors import OptionError
from webcrawl.reading.page import Page
from webcrawl.search.forms.candidates import search_forms
from webcrawl.search.forms.errors import SettingError
from webcrawl.search.forms.filled_form import fill_search_form
from webcrawl.search.forms.terms import agreement_on
from webcrawl.search.queries.query import read_settings
from webcrawl.search.queries.query_file import QueryFile

URL = "https://site.example/"
FORM = """<form action=/search><table><tr><td>Trading name:<td><input name=n>
<tr><td>Status<td><input type=radio name=s value=0 checked> Any <input type=radio name=s value=1> Active
<tr><td><label for=c>County *</label><td><select id=c name=c><option value="">All<option value=7>Kent</select>
</table><fieldset><legend>Kind</legend><label><input type=checkbox name=k value=co checked>Company</label>
<label><input type=checkbox name=k value=ch>Charity</label></fieldset>
<input type=checkbox id=o name=o checked><label for=o>Open only</label><button>Search</button></form>"""


def sent(settings):
    filled = fill_search_form(Page.of_html(FORM, URL), "", settings=read_settings(settings))
    return urlsplit(filled.submission.url).query


@pytest.mark.parametrize(
    ("settings", "query"),
    [
        ("trading name=a;b; county=ＫENT.", "n=a%3Bb&s=0&c=7&k=co&o=on"),
        ("Status=Active; Open only=no", "n=&s=1&c=&k=co"),
        ("Kind=Charity", "n=&s=0&c=&k=ch&o=on"),
        ("Kind=Charity; Kind=Company", "n=&s=0&c=&k=co&k=ch&o=on"),
        ("Charity=yes", "n=&s=0&c=&k=co&k=ch&o=on"),
    ],
)
def test_controls_are_set_by_what_a_person_reads(settings, query):
    assert sent(settings) == query


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("Shire=Kent", "Trading name, Status, County, Kind, Open only"),
        ("County=Mercia", "All, Kent"),
        ("Status=Any; Status=Active", "takes one value"),
    ],
)
def test_a_mistake_lists_what_there_is(settings, message):
    with pytest.raises(SettingError, match=message):
        sent(settings)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("County,Status\nKent,\nEssex,Active\n", ["County=Kent", "County=Essex; Status=Active"]),
        ("Wanted\r\n\r\nCounty;Status\r\nKent;Active\r\n;\r\n", ["County=Kent; Status=Active"]),
        ("id\tquery\tCounty\n1\totter\tKent\n", ["otter; County=Kent"]),
        ("County\nBath, City of\n", ["County=Bath, City of"]),
        ("Smith, John\nJones, Ann\ncounty\n", ["Smith, John", "Jones, Ann", "county"]),
    ],
)
def test_a_query_file_is_a_table_if_labels_head_it(text, names):
    assert [query.name for query in QueryFile(Path("q.csv"), text).queries({"county", "status"})] == names


def test_a_button_that_clears_the_box_is_not_pressed():
    page = Page.of_html("<form role=search><input name=q placeholder=Search><button>Clear</button></form>", URL)
    assert fill_search_form(page, "otter").in_browser.button is None


def test_a_row_that_is_too_long_is_refused():
    with pytest.raises(OptionError, match="more cells than headings"):
        QueryFile(Path("q.csv"), "County,Status\nBath, City of,Active\n").queries({"county", "status"})


@pytest.mark.parametrize(
    ("rest", "is_search"),
    [
        ("<button>Search the register</button>", True),
        ("<button>Check the register</button>", True),
        ("<button>Search</button>", True),
        ("<button>Register</button>", False),
        ("<button>Register to search</button>", False),
        ("<button>Check and register</button>", False),
        ("<button>Join the register</button>", False),
        ("<button>Continue</button>", False),
        ("<input type=email name=e><button>Check the register</button>", False),
    ],
)
def test_a_register_is_searched_but_never_joined(rest, is_search):
    assert bool(search_forms(f"<form method=post action=/register>Name <input name=n>{rest}</form>", URL)) is is_search


@pytest.mark.parametrize(
    ("html", "body"),
    [
        ("<button name=a value=0>I do not accept</button><button name=a value=1>Accept</button>", b"a=1"),
        ("<label><input type=checkbox name=t>I have read the terms</label><button>Continue</button>", b"t=on"),
        ("<input name=who><label><input type=checkbox name=t>I agree</label><button>Continue</button>", None),
        ("<div class=cookie-bar><button>Accept</button></div>", None),
    ],
)
def test_agreeing_to_terms(html, body):
    agreement = agreement_on(Page.of_html(f"<h1>Terms of use</h1><form method=post>{html}</form>", URL))
    assert (agreement and agreement.submission.body) == body
