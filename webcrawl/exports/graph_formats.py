"""Graph file formats. Each yields its lines one by one, so that no document is held in memory."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple


class Node(NamedTuple):
    url: str
    status: int | None
    outcome: str
    content_type: str | None
    depth: int
    title: str | None
    links_in: int
    links_out: int
    pagerank: float


class Edge(NamedTuple):
    source: str
    target: str
    kind: str
    text: str


_NUMBERS = {"status": "long", "depth": "long", "links_in": "long", "links_out": "long", "pagerank": "double"}
_ATTRIBUTES = {"node": Node._fields, "edge": Edge._fields[2:]}
_XML_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>'
_XML_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"})
_UNPRINTABLE = re.compile("[\x00-\x1f\ufffe\uffff]")
_DOT_PIECE = 2000  # characters; Graphviz refuses a long string unless it is joined from pieces


def node_link_json(nodes: Iterable[Node], edges: Iterable[Edge]) -> Iterator[str]:
    """Yield the node-link JSON that networkx and D3 read."""
    yield '{"directed": true, "multigraph": false, "graph": {}, "nodes": ['
    yield from _json_members({"id": node.url, **node._asdict()} for node in nodes)
    yield '], "edges": ['
    yield from _json_members(edge._asdict() for edge in edges)
    yield "]}"


def graphml(nodes: Iterable[Node], edges: Iterable[Edge]) -> Iterator[str]:
    def data(owner: Node | Edge) -> str:
        return "".join(f'<data key="{name}">{_xml(value)}</data>' for name, value in _known(owner))

    yield _XML_DECLARATION
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    for owner, names in _ATTRIBUTES.items():
        for name in names:
            yield f'<key id="{name}" for="{owner}" attr.name="{name}" attr.type="{_NUMBERS.get(name, "string")}"/>'
    yield '<graph edgedefault="directed">'
    for node in nodes:
        yield f'<node id="{_xml(node.url)}">{data(node)}</node>'
    for edge in edges:
        yield f'<edge source="{_xml(edge.source)}" target="{_xml(edge.target)}">{data(edge)}</edge>'
    yield "</graph></graphml>"


def gexf(nodes: Iterable[Node], edges: Iterable[Edge]) -> Iterator[str]:
    def data(owner: Node | Edge) -> str:
        values = "".join(f'<attvalue for="{name}" value="{_xml(value)}"/>' for name, value in _known(owner))
        return f"<attvalues>{values}</attvalues>"

    yield _XML_DECLARATION
    yield '<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2"><graph defaultedgetype="directed" mode="static">'
    for owner, names in _ATTRIBUTES.items():
        yield f'<attributes class="{owner}" mode="static">'
        yield from (f'<attribute id="{name}" title="{name}" type="{_NUMBERS.get(name, "string")}"/>' for name in names)
        yield "</attributes>"
    yield "<nodes>"
    for node in nodes:
        yield f'<node id="{_xml(node.url)}" label="{_xml(node.title or node.url)}">{data(node)}</node>'
    yield "</nodes><edges>"
    for number, edge in enumerate(edges):
        yield f'<edge id="{number}" source="{_xml(edge.source)}" target="{_xml(edge.target)}">{data(edge)}</edge>'
    yield "</edges></graph></gexf>"


def dot(nodes: Iterable[Node], edges: Iterable[Edge]) -> Iterator[str]:
    def data(owner: Node | Edge) -> str:
        return ", ".join(f"{name}={_dot(value)}" for name, value in _known(owner))

    yield "digraph site {"
    yield "  rankdir=LR; node [shape=box, style=rounded];"
    for node in nodes:
        label = (node.title or node.url)[:80].replace("&", "&amp;")  # Graphviz reads entities in a label
        colour = ", color=red" if node.outcome == "failed" else ""
        yield f"  {_dot(node.url)} [label={_dot(label)}, {data(node)}{colour}];"
    for edge in edges:
        yield f"  {_dot(edge.source)} -> {_dot(edge.target)} [{data(edge)}];"
    yield "}"


FORMATS: dict[str, Callable[[Iterable[Node], Iterable[Edge]], Iterator[str]]] = {
    "json": node_link_json,
    "graphml": graphml,
    "gexf": gexf,
    "dot": dot,
    "gv": dot,
}


def _known(owner: Node | Edge) -> Iterator[tuple[str, object]]:
    """The attributes that have a value."""
    pairs = zip(owner._fields, owner, strict=True)
    return ((name, value) for name, value in pairs if value not in (None, "") and name not in ("source", "target"))


def _json_members(members: Iterable[object]) -> Iterator[str]:
    for number, member in enumerate(members):
        yield ("," if number else " ") + json.dumps(member, ensure_ascii=False)


def _xml(value: object) -> str:
    return _UNPRINTABLE.sub("\ufffd", str(value)).translate(_XML_ESCAPES)


def _dot(value: object) -> str:
    text = _UNPRINTABLE.sub("\ufffd", str(value))
    pieces = (text[start : start + _DOT_PIECE] for start in range(0, len(text), _DOT_PIECE))
    return " + ".join('"' + piece.replace("\\", "\\\\").replace('"', '\\"') + '"' for piece in pieces)
