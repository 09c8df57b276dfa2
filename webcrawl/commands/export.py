"""`webcrawl export`: items, the graph, hosts or an archive from a stored crawl, with no network."""

import sys
from collections.abc import Iterable
from pathlib import Path

from webcrawl.commands.parser import Parser
from webcrawl.crawl.verdict import judge
from webcrawl.exports.feeds import has_content, local_path, named_feeds, write_items
from webcrawl.exports.links import hosts
from webcrawl.exports.staging import locked
from webcrawl.launch.project import project_settings
from webcrawl.messages.errors import Exit, OptionError, WebcrawlError, harmless
from webcrawl.store import listing, runs
from webcrawl.store.database import Store
from webcrawl.web.reasons import Cause, Gap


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
        gaps = _EXPORTS[parsed.what](store, parsed.output)
    for gap in gaps:
        print(f"webcrawl: {harmless(str(gap))}", file=sys.stderr)
    return judge(gaps).status


def _items(store: Store, target: str | None) -> list[Gap]:
    """The items are those of the last run, so they lack whatever it does."""
    run = runs.last_run(store)
    if run and run.state is runs.State.FAILED and target and has_content(local_path(*named_feeds([target]))):
        raise WebcrawlError(f"the crawl's last run failed, so {target} is left as it was. Run the crawl again first.")
    gaps = _write_feed(target or "-", listing.columns(store), listing.items(store), listing.date_columns(store))
    if run and run.state is not runs.State.COMPLETE:
        gaps.append(Gap(Cause.OTHER, f"items may be missing, as the crawl's last run is not complete: {_why(run)}"))
    return gaps


def _why(run: runs.Run) -> str:
    return run.headline.partition(": ")[2] if run.headline else f"it is {run.state}"


def _hosts(store: Store, target: str | None) -> list[Gap]:
    is_table = target and Path(target).suffix.lower() in (".csv", ".json", ".jsonl", ".xml")
    return _write_feed(
        target if target and is_table else f"{target or '-'}:txt", ["url"], ({"url": url} for url in hosts(store))
    )


def _graph(store: Store, target: str | None) -> list[Gap]:
    from webcrawl.exports.graph import write_graph

    write_graph(store, _file(target, "graph"))
    return []


def _warc(store: Store, target: str | None) -> list[Gap]:
    from webcrawl.exports.warc import write_warc

    file = _file(target, "warc")
    if not file.name.lower().endswith((".warc", ".warc.gz")):
        raise OptionError(f"-o {file}: a WARC file's name ends in .warc or .warc.gz")
    with locked(file):
        return write_warc(store, file)


def _wacz(store: Store, target: str | None) -> list[Gap]:
    from webcrawl.exports.wacz import write_wacz

    file = _file(target, "wacz")
    if file.suffix.lower() != ".wacz":
        raise OptionError(f"-o {file}: a WACZ file's name ends in .wacz")
    with locked(file):
        return write_wacz(store, file)


def _write_feed(target: str, columns: list[str], items: Iterable[listing.Item], dates: Iterable[str] = ()) -> list[Gap]:
    return write_items(target, project_settings(), columns, items, dates)


def _file(target: str | None, what: str) -> Path:
    if not target or target == "-":
        raise OptionError(f"export {what} needs -o FILE: it cannot go to standard output")
    Path(target).parent.mkdir(parents=True, exist_ok=True)
    return Path(target)


_EXPORTS = {"items": _items, "graph": _graph, "hosts": _hosts, "warc": _warc, "wacz": _wacz}
