import pytest

from webcrawl.scrape.fields_file import MOST_LEVELS, read_fields


def inline(levels):
    return "[fields]\nx=" + "{fields={x=" * (levels - 1) + '{css="b"}' + "}}" * (levels - 1)


def test_fields_may_be_nested_up_to_the_limit():
    assert list(read_fields(inline(MOST_LEVELS)).extractors) == ["x"]


@pytest.mark.parametrize(
    "text",
    [inline(MOST_LEVELS + 1), inline(400), "[" + "fields.x." * 400 + "fields]\nx='b'", "[fields]\nx=" + "[" * 2000],
    ids=["just over", "inline tables", "dotted keys", "arrays"],
)
def test_deeper_nesting_is_refused(text):
    with pytest.raises(ValueError, match=r"nested (more than 20 levels|too) deep"):
        read_fields(text)
