"""How much of a seeded catalogue `discover` surfaces, beside random words: python benchmarks/discovery.py"""

import random
from collections import defaultdict
from functools import cache
from itertools import accumulate
from statistics import mean

from webcrawl.reading.page import Page
from webcrawl.search.queries.discovery import Discovery
from webcrawl.search.results.repeats import SearchResult

RECORDS = 2000
TOPICS = 20
WORDS_OF_A_TOPIC = 200
SHARED_WORDS = 3000
STOP_WORDS = 30
SEEDS = range(5)
BUDGETS = (25, 50, 100, 200)


class Catalogue:
    """Records on many topics, in made-up words with Zipf's frequencies. Results show only the start of each."""

    def __init__(self, seed: int, cap: int) -> None:
        chance = random.Random(seed)
        self.cap = cap
        self.vocabulary = made_up_words(chance, SHARED_WORDS + TOPICS * WORDS_OF_A_TOPIC)
        shared, special = self.vocabulary[:SHARED_WORDS], self.vocabulary[SHARED_WORDS:]
        topics = [special[topic::TOPICS] for topic in range(TOPICS)]
        self.index: defaultdict[str, list[SearchResult]] = defaultdict(list)
        self.records = []
        for number in range(RECORDS):
            text = zipf(chance, shared, 18) + zipf(chance, zipf(chance, topics, 1)[0], 12)
            chance.shuffle(text)
            record = SearchResult(" ".join(text[:4]), f"https://catalogue.example/{number}", " ".join(text[4:16]))
            self.records.append(record)
            for word in set(text).difference(shared[:STOP_WORDS]):
                self.index[word].append(record)

    def search(self, word: str) -> list[SearchResult]:
        """Always in one order, as by date: the hard case, since capped lists then overlap."""
        return self.index[word][: self.cap]

    def home_page(self) -> str:
        return "<h1>Welcome to the catalogue</h1>" + "".join(f"<p>{record.title}</p>" for record in self.records[:5])


def made_up_words(chance: random.Random, count: int) -> list[str]:
    words: dict[str, None] = {}
    while len(words) < count:
        words["".join(chance.choice("bdfgklmnprstvz") + chance.choice("aeiou") for _ in range(3))] = None
    return list(words)


def zipf(chance: random.Random, ranked: list, count: int) -> list:
    return chance.choices(ranked, cum_weights=zipf_weights(len(ranked)), k=count)


@cache
def zipf_weights(size: int) -> list[float]:
    return list(accumulate(1 / rank for rank in range(1, size + 1)))


def discovered(catalogue: Catalogue) -> list[int]:
    discovery = Discovery()
    discovery.read_page(Page.of_html(catalogue.home_page(), "https://catalogue.example/"))
    found = []
    for _ in range(max(BUDGETS)):
        if query := discovery.next_query():
            discovery.record(query, catalogue.search(query))
        found.append(discovery.distinct_results)
    return found


def by_random_words(catalogue: Catalogue, seed: int) -> list[int]:
    """Drawn from the catalogue's own index, which flatters them: none of them misses."""
    words = sorted(word for word, records in catalogue.index.items() if records)
    seen: set[SearchResult] = set()
    found = []
    for word in random.Random(seed).sample(words, max(BUDGETS)):
        seen.update(catalogue.search(word))
        found.append(len(seen))
    return found


def main() -> None:
    print(f"Coverage of {RECORDS} records, mean of {len(SEEDS)} seeds\n")
    print("| Results for a query | Queries | discover | Random words |\n|---|---|---|---|")
    for cap in (RECORDS, 100, 20):
        catalogues = [Catalogue(seed, cap) for seed in SEEDS]
        baseline = [by_random_words(catalogue, seed) for seed, catalogue in enumerate(catalogues)]
        ours = [discovered(catalogue) for catalogue in catalogues]
        for budget in BUDGETS:
            shares = (f"{mean(run[budget - 1] for run in runs) / RECORDS:.1%}" for runs in (ours, baseline))
            print(f"| {'all' if cap == RECORDS else f'at most {cap}'} | {budget} | {' | '.join(shares)} |")


if __name__ == "__main__":
    main()
