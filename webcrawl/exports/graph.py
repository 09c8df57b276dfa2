"""The link graph as a file for other tools, with each page's links in and out and its PageRank."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import rustworkx

from webcrawl.exports.graph_formats import FORMATS, Edge, Node
from webcrawl.files.atomic_write import replacing
from webcrawl.files.spreadsheet import cell, write_csv
from webcrawl.messages.errors import OptionError, WebcrawlError
from webcrawl.store.database import Store
from webcrawl.store.graph import graph_pages, links_by_id
from webcrawl.store.url_keys import keys_of

DAMPING = 0.85


def write_graph(store: Store, path: Path) -> None:
    """Write the graph in the format that the extension names. A CSV lists the pages; links.csv has the edges."""
    extension = path.suffix.lower().removeprefix(".")
    if extension != "csv" and extension not in FORMATS:
        raise OptionError(f"-o {path}: a graph file's name ends in .csv, .json, .graphml, .gexf or .dot")
    graph = _Graph(store)
    try:
        if extension == "csv":
            write_csv(path, Node._fields, (map(cell, node) for node in graph.nodes()))
            return
        with replacing(path) as file:
            file.writelines(f"{line}\n".encode() for line in FORMATS[extension](graph.nodes(), graph.edges()))
    except OSError as error:
        raise WebcrawlError(f"cannot write to {path}: {error.strerror}") from None


class _Graph:
    """One node for each URL, and at most one edge from a page to another. Both come in order of URL."""

    def __init__(self, store: Store) -> None:
        self._store, self._hide = store, keys_of(store).hide
        self._pages = {self._hide(page.url): page for page in graph_pages(store)}
        self._urls = {page.id: self._hide(page.url) for page in graph_pages(store)}

    def edges(self) -> Iterator[Edge]:
        for url, links in groupby(links_by_id(self._store), itemgetter(0)):
            seen = {source := self._hide(url)}
            for _, target_id, kind, text in links if source in self._pages else ():
                if (target := self._urls.get(target_id)) and target not in seen:
                    seen.add(target)
                    yield Edge(source, target, kind, self._hide(text))

    def nodes(self) -> Iterator[Node]:
        graph: rustworkx.PyDiGraph[None, None] = rustworkx.PyDiGraph()
        index = {url: graph.add_node(None) for url in self._pages}
        for edge in self.edges():
            graph.add_edge(index[edge.source], index[edge.target], None)
        ranks = dict(rustworkx.pagerank(graph, alpha=DAMPING, tol=1e-13, max_iter=1000).items())
        for url, node in index.items():
            page, rank = self._pages[url], float(f"{ranks[node]:.9g}")
            facts = page.status, page.outcome, page.content_type, page.depth, page.title and self._hide(page.title)
            yield Node._make((url, *facts, graph.in_degree(node), graph.out_degree(node), rank))
