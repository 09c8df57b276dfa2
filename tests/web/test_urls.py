import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from webcrawl.web import urls

BASE = "http://example.test/a/b/page?x=1"
pieces = st.sampled_from(
    ["a", "B-1", "x.html", "..", ".", "...", "/", "//", "../", "%2e", "%7e", "%", "?", "#", "é", " ", "\\", ":"]
)
references = st.lists(pieces, max_size=8).map("".join)
bases = references.map(lambda path: urls.resolve(f"https://user:secret@example.test:8443/{path}"))


@pytest.mark.parametrize(
    ("written", "address"),
    [
        ("c#part", "http://example.test/a/b/c"),
        ("../../../c", "http://example.test/c"),
        ("?y=2", "http://example.test/a/b/page?y=2"),
        (" \\c\n/d ", "http://example.test/c/d"),
        ("HTTP://ann:pw@EXAMPLE.test:80/%7eann/%2f?%7e", "http://example.test/~ann/%2F?%7e"),
        ("//bücher.test", "http://xn--bcher-kva.test/"),
        ("mailto:a@b.test", None),
        ("http://[bad", None),
    ],
)
def test_address(written, address):
    assert urls.address(written, BASE) == address


def test_a_query_is_encoded_in_the_charset_of_its_page():
    assert urls.address("/я?q=я", BASE, "windows-1251") == "http://example.test/%D1%8F?q=%FF"


@given(references, bases | references.map(lambda path: urls.resolve(f"file:///{path}")))
@example("../../a", "file:///C:/b/c.html")
def test_the_short_cut_agrees_with_the_full_parser(written, base):
    resolved = urls.resolve(written, base)
    assert urls.address(written, base) == (resolved and urls.canonical(resolved))


@given(references, bases)
def test_an_address_is_its_own_address(written, base):
    if address := urls.address(written, base):
        assert urls.address(address) == address
        assert "secret" not in address
