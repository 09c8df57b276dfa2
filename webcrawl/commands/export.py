"""`webcrawl export`: items, the graph, hosts or an archive from a stored crawl, with no network."""

import sys
from collections.abc import Iterable
from pathlib import Path

from webcrawl.commands.parser import Parser
from webcrawl.errors import Exit, OptionError, harmless
from webcrawl.exports.feeds import write_items
from webcrawl.exports.links import hosts
from webcrawl.project import own_settings
from webcrawl.store import listing
from webcrawl.store.database import Store


def main(words: list[str]) -> Exit:
    parser = Parser(prog="webcrawl export", description="Write part of a stored crawl to a file, offline.")
    parser.add_argument("out", type=Path, metavar="OUT", help="The crawl's folder.")
    parser.add_argument("what", type=str.lower, choices=_EXPORTS, help="What to write.")
    parser.add_argument(
        "-o",
        "-O",
        "--output",
        metavar="FILE",
        help="The extension picks the format. items: json, jsonl, csv, xml, xlsx, sqlite, parquet. "
        "graph: csv, json, graphml, gexf, dot. "
        "hosts: txt, csv, json. warc: warc, warc.gz. wacz: wacz. Without it, items and hosts go to standard output.",
    )
    parsed = parser.parse_args(words)
    with Store(parsed.out) as store:
        store.freeze_view()  # the crawl may be running
        _EXPORTS[parsed.what](store, parsed.output)
    return Exit.COMPLETE


def _items(store: Store, target: str | None) -> None:
    _write_feed(target or "-", listing.columns(store), listing.items(store), listing.date_columns(store))


def _hosts(store: Store, target: str | None) -> None:
    is_table = target and Path(target).suffix.lower() in (".csv", ".json", ".jsonl", ".xml")
    _write_feed(
        target if target and is_table else f"{target or '-'}:txt", ["url"], ({"url": url} for url in hosts(store))
    )


def _graph(store: Store, target: str | None) -> None:
    from webcrawl.exports.graph import write_graph

    write_graph(store, _file(target, "graph"))


def _warc(store: Store, target: str | None) -> None:
    from webcrawl.exports.warc import write_warc

    file = _file(target, "warc")
    if not file.name.lower().endswith((".warc", ".warc.gz")):
        raise OptionError(f"-o {file}: a WARC file's name ends in .warc or .warc.gz")
    for note in write_warc(store, file):
        print(f"webcrawl: {harmless(note)}", file=sys.stderr)


def _wacz(store: Store, target: str | None) -> None:
    from webcrawl.exports.wacz import write_wacz

    file = _file(target, "wacz")
    if file.suffix.lower() != ".wacz":
        raise OptionError(f"-o {file}: a WACZ file's name ends in .wacz")
    for note in write_wacz(store, file):
        print(f"webcrawl: {harmless(note)}", file=sys.stderr)


def _write_feed(target: str, columns: list[str], items: Iterable[listing.Item], dates: Iterable[str] = ()) -> None:
    for note in write_items(target, own_settings(), columns, items, dates):
        print(f"webcrawl: {harmless(note)}", file=sys.stderr)


def _file(target: str | None, what: str) -> Path:
    if not target or target == "-":
        raise OptionError(f"export {what} needs -o FILE: it cannot go to standard output")
    Path(target).parent.mkdir(parents=True, exist_ok=True)
    return Path(target)


_EXPORTS = {"items": _items, "graph": _graph, "hosts": _hosts, "warc": _warc, "wacz": _wacz}
