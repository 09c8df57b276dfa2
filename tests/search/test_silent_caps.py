"""A cap that the site does not mention, and records that only their place tells apart."""

import pytest

from tests.support.sites import html
from webcrawl import api

FORM = "<form action=/find role=search><input type=search name=q></form>"
NAMES = [
    f"{a} {b}"
    for a in ("grey", "sea", "river", "giant", "young", "smooth")
    for b in ["bank", "mill", "weir", "ford", "pool", "quay", "lock"]
]


@pytest.fixture
def search(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda site: api.crawl("search", site.url, query="otter", delay=0, delay_factor=0)


def finder(titles, cap, size):
    def find(asked):
        words, page = asked.fields["q"], int(asked.fields.get("p", 1))
        found = [each for each in titles if words in each.split()][:cap]
        shown = "".join(
            f'<li><a href="/doc/{titles.index(each)}">{each}</a>' for each in found[(page - 1) * size :][:size]
        )
        onward = f'<a rel=next href="/find?q={words}&p={page + 1}">Next</a>' if page * size < len(found) else ""
        return html(FORM + (f"<ol>{shown}</ol>{onward}" if found else "No results found."))

    return {"/": html(FORM), "/find": find}


@pytest.mark.parametrize(("count", "size"), [(12, 12), (17, 99), (18, 6), (25, 10)])
@pytest.mark.parametrize("is_capped", [True, False])
def test_a_cap_of_any_length_is_told_from_an_answer_of_that_length(serve, search, count, size, is_capped):
    titles = [f"{name} {'otter' if is_capped or number < count else 'heron'}" for number, name in enumerate(NAMES)]
    result = search(serve(finder(titles, count if is_capped else None, size)))
    assert (len(list(result.items)), result.status) == (count, 4 if is_capped else 0)


def test_equal_rows_on_different_pages_are_both_given(serve, search):
    rows = [f"<tr><td>Otter {name} Ltd<td>{len(name)}.00" for name in NAMES[:4] + NAMES[3:6]]

    def find(asked):
        if asked.fields["q"] != "otter":
            return html(FORM + "No results found.")
        shown = (
            rows[4:] if "p" in asked.fields else [*rows[:4], '</table><a rel=next href="/find?q=otter&p=2">Next</a>']
        )
        return html(f"{FORM}<table><tr><th>Payee<th>Amount{''.join(shown)}")

    result = search(serve({"/": html(FORM), "/find": find}))
    assert (len(list(result.items)), result.status) == (7, 0)
