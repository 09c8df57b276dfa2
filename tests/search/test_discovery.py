from benchmarks.discovery import Catalogue, by_random_words, discovered
from webcrawl.reading.page import Page
from webcrawl.search.queries.discovery import Discovery
from webcrawl.search.results.repeats import SearchResult


def started():
    discovery = Discovery()
    discovery.read_page(
        Page.of_html("<p>River, river and bank.</p><script>code code code</script>", "https://site.example/")
    )
    return discovery


def test_asks_each_word_of_the_site_once_and_then_guesses():
    discovery, asked = started(), []
    while query := discovery.next_query():
        asked.append(query)
        discovery.record(query, [])
    assert asked == ["river", "and", "bank", "one", "e", "the", "new", "a", "de", "1"]


def test_prefers_the_words_of_results():
    discovery = started()
    discovery.record("river", [SearchResult("River otter", "/1", "swims"), SearchResult("River", "/2", "otter")])
    assert discovery.next_query() == "otter"


def test_is_rebuilt_by_replaying_its_answers():
    catalogue, live, rebuilt = Catalogue(seed=0, cap=20), Discovery(), Discovery()
    for discovery in (live, rebuilt):
        discovery.read_page(Page.of_html(catalogue.home_page(), "https://site.example/"))
    for _ in range(15):
        query = live.next_query()
        live.record(query, catalogue.search(query))
        rebuilt.record(query, catalogue.search(query))
    assert rebuilt.next_query() == live.next_query()


def test_beats_random_words():
    catalogue = Catalogue(seed=7, cap=100)
    assert discovered(catalogue)[99] > 2 * by_random_words(catalogue, seed=7)[99]
