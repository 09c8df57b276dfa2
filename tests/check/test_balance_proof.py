import pytest
from hypothesis import event, example, given, settings
from hypothesis import strategies as st

from tests.check.test_balance import MISTAKES
from webcrawl.check import elements
from webcrawl.check.balance import all_tag_problems
from webcrawl.check.balance_proof import is_plainly_balanced

COMMON = "a p li ul dd dl div script span table tr td tbody select option svg g desc head body button my-tag"
NAMES = st.sampled_from(COMMON.split()) | st.sampled_from(sorted(frozenset().union(*elements.KNOWN.values())))
ATTRIBUTES = st.sampled_from(["", "", "", ' id="a>b"', " x='<b>'", " href=/a/", " hidden", " src=a", "\nA=B "])
LEAVES = st.sampled_from(["text", "<br>", "<hr/>", "<col>", "<path/>", "<!-- <b> -->", "a < b", "<title>t</title>"])
DAMAGE = st.sampled_from([*"<>/\"'=-! \v", "<!--", "-->", "--!>", "<script>", "</p>", "\u212a", ""])


def element(name, attributes, children):
    return f"<{name}{attributes}>{''.join(children)}</{name}>"


PAGES = st.recursive(
    LEAVES, lambda inner: st.builds(element, NAMES, ATTRIBUTES, st.lists(inner, max_size=3)), max_leaves=8
)


@settings(max_examples=1500)
@example("<svg><title><p><hr/></p></title></svg>", [])
@given(PAGES, st.lists(st.tuples(st.integers(0, 200), st.integers(0, 2), DAMAGE), max_size=1))
def test_the_full_check_finds_nothing_in_a_page_that_is_proved(page, damages):
    for place, length, damage in damages:
        page = page[: place % len(page)] + damage + page[place % len(page) + length :]
    event(is_proved := is_plainly_balanced(page))
    assert not is_proved or all_tag_problems(page, strict=True, xml=False) == []


@pytest.mark.parametrize(("_kind", "page"), MISTAKES)
def test_no_known_mistake_is_proved(_kind, page):
    assert not is_plainly_balanced(page.replace("^", ""))


def test_a_usual_page_is_proved():
    assert is_plainly_balanced(
        """<?xml version="1.0"?><!DOCTYPE html><html lang=en><head><meta charset="utf-8" /><title>a < b</title>
        <script><!-- if (a<b) "</div>"</script></head><BODY><!-- <div> -->
        <ul><li><p><a href='#'>x</a></p><ul><li></li></ul>
        </li></ul><svg><title>t</title><path d="M0 0"/></svg><table><tr><td><my-tag></my-tag></td></tr></table>
        </body></html>"""
    )
