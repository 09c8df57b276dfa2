from unittest.mock import patch

import networkx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from webcrawl.check import reach
from webcrawl.check.reach import reach_counts

CASES = {
    "no nodes": ([], []),
    "no edges": ([], [0, 0]),
    "a loop does not count": ([(0, 0)], [0]),
    "a repeated edge counts once": ([(0, 1), (0, 1)], [1, 0]),
    "chain": ([(0, 1), (1, 2)], [2, 1, 0]),
    "diamond": ([(0, 1), (0, 2), (1, 3), (2, 3)], [3, 1, 1, 0]),
    "cycle with a way in and out": ([(0, 1), (1, 2), (2, 1), (2, 3)], [3, 2, 2, 0]),
}


@st.composite
def graphs(draw):
    size = draw(st.integers(1, 40))
    node = st.integers(0, size - 1)
    return size, draw(st.lists(st.tuples(node, node), min_size=size // 2, max_size=3 * size))


@pytest.mark.parametrize(("edges", "expected"), CASES.values(), ids=CASES)
def test_small_graphs(edges, expected):
    assert reach_counts(len(expected), iter(edges)) == expected


@given(graphs(), st.sampled_from([1, 100, reach.BIT_BUDGET]))
def test_agrees_with_networkx_in_one_pass_or_many(graph, budget):
    size, edges = graph
    oracle = networkx.DiGraph(edges)
    oracle.add_nodes_from(range(size))
    with patch.object(reach, "BIT_BUDGET", budget):
        assert reach_counts(size, edges) == [len(networkx.descendants(oracle, node)) for node in range(size)]


def test_a_long_chain_needs_no_recursion():
    size = 20_000
    assert reach_counts(size, ((node + 1, node) for node in range(size - 1))) == list(range(size))


@pytest.mark.parametrize("edge", [(0, 2), (2, 0), (-1, 0)])
def test_an_edge_outside_the_graph_is_refused(edge):
    with pytest.raises(ValueError, match="leaves a graph of 2 nodes"):
        reach_counts(2, [edge])
