"""Time and peak memory of `reach_counts` on large graphs: python benchmarks/reach.py [--pages N] [--links N]"""

import argparse
import random
import resource
import sys
import time
from array import array
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

from webcrawl.check.reach import reach_counts

LAYERS = 100


def chain(page: int, link: int, pages: int) -> int:
    """Every page links to the pages just after it."""
    return min(page + link + 1, pages - 1)


def chain_with_jumps(page: int, link: int, pages: int) -> int:
    """Every page links to the next, and to later pages at random."""
    return random.randrange(page, pages) if link else chain(page, link, pages)


def layered_dag(page: int, link: int, pages: int) -> int:
    """Every page links into the next layer."""
    width = max(1, pages // LAYERS)
    return min((page // width + 1) * width + random.randrange(width), pages - 1)


def dense_cycles(page: int, link: int, pages: int) -> int:
    """One ring, with links across it at random."""
    return random.randrange(pages) if link else (page + 1) % pages


def chain_of_cycles(page: int, link: int, pages: int) -> int:
    """Dense clusters of ten pages, each of which leads on to the next."""
    return min(page // 10 * 10 + link % 20, pages - 1)


def measure(shape: Callable[[int, int, int], int], pages: int, links: int) -> str:
    random.seed(0)
    # Shuffled numbers keep the input's order from doing the algorithm's work.
    number = random.sample(range(pages), pages)
    sources, targets = array("i"), array("i")
    for page in range(pages):
        for link in range(links // pages):
            sources.append(number[page])
            targets.append(number[shape(page, link, pages)])

    started = time.perf_counter()
    counts = reach_counts(pages, zip(sources, targets, strict=True))
    seconds = time.perf_counter() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return f"{shape.__name__:18}{len(sources):>11,}{seconds:>9.1f}{peak / 1e6:>9.0f}{sum(counts) / pages:>12,.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100_000)
    parser.add_argument("--links", type=int, default=3_000_000)
    options = parser.parse_args()
    print(f"{'shape':18}{'links':>11}{'seconds':>9}{'peak MB':>9}{'mean reach':>12}")
    # A process for each shape, since peak memory never falls.
    with ProcessPoolExecutor(max_workers=1, max_tasks_per_child=1) as pool:
        for shape in (chain, chain_with_jumps, layered_dag, dense_cycles, chain_of_cycles):
            print(pool.submit(measure, shape, options.pages, options.links).result(), flush=True)


if __name__ == "__main__":
    main()
