import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webcrawl.reading.as_written import WrittenTree
from webcrawl.reading.page import Page
from webcrawl.reading.selectors import find

TAGS = "table tr td form p div template svg linearGradient col b"
PIECES = st.sampled_from([*(f"<{tag} id=N>" for tag in TAGS.split()), *(f"</{tag}>" for tag in TAGS.split()), "text"])


@settings(max_examples=600)
@given(st.lists(PIECES | st.just("<table><form id=N><tr id=N><td id=N>"), max_size=25), st.randoms())
def test_each_element_leads_back_to_its_own_in_the_page_in_any_order(pieces, random):
    markup = "".join(piece.replace("N", str(number)) for number, piece in enumerate(pieces))
    page = Page("http://h.test/", markup.encode())
    written = WrittenTree(page)
    elements, own = list(written.root.iter_elements()), set(page.document.iter_elements())
    random.shuffle(elements)
    for element in elements:
        original = written.original(element)
        assert original in own
        assert (original.tag.lower(), original.attr("id")) == (element.tag, element.attr("id"))


@pytest.mark.parametrize(
    "xpath",
    ["//h1", "//*[@viewbox]", "//*[@viewBox]", "//textpath", "//*[starts-with(name(), 'textp')]", "//@*", "//svg/*"],
)
def test_the_tree_for_text_gives_the_same_matches(xpath):
    markup = b'<h1>Title</h1><svg viewBox="0 0 1 1" id=icon><textPath>curved</textPath></svg>'
    quick, usual = (find(xpath, WrittenTree(Page("http://h.test/", markup)), for_text=how) for how in (True, False))
    assert [getattr(each, "text", each) for each in quick] == [getattr(each, "text", each) for each in usual]


def test_an_icon_alone_costs_no_copy_of_the_tree():
    page = Page("http://h.test/", b'<h1>Title</h1><svg viewBox="0 0 1 1"></svg>')
    assert find("//h1", WrittenTree(page), for_text=True) == page.document.select("h1")
