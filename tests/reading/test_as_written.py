from hypothesis import given, settings
from hypothesis import strategies as st

from webcrawl.reading.as_written import WrittenTree
from webcrawl.reading.page import Page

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
