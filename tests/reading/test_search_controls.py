import pytest

from webcrawl.reading.search_controls import is_search_control


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        (["Search\n⌘K", "Search (Ctrl+K)"], "DocSearch DocSearch-Button"),
        (["Search products"], ""),
        (["Open search"], "x1"),
        (["Suche öffnen"], ""),
        (["検索"], ""),
        (["🔍"], ""),
        ([], "btn js-search-toggle"),
        (["/"], "headerSearchButton"),
    ],
)
def test_a_control_that_only_says_search(labels, names):
    assert is_search_control(labels, names)


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        (["Delete"], "saved-search-delete"),
        (["Archive"], "search-button"),
        (["Archive", "Search"], ""),
        (["Pause this search"], ""),
        (["Search and replace"], ""),
        (["Suche deaktivieren"], ""),
        (["Research"], ""),
        (["Name"], "saved-search-name"),
        ([], "saved-search-pin"),
        ([], "search remove"),
        ([], "btn"),
    ],
)
def test_a_control_that_might_do_something_else(labels, names):
    assert not is_search_control(labels, names)
