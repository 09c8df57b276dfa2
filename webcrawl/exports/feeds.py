"""Where items go: the files and streams named by -O, -o or FEEDS."""

import csv
import os
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from io import TextIOWrapper
from pathlib import Path
from typing import Any, BinaryIO

from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object
from w3lib.url import file_uri_to_path

from webcrawl.errors import OptionError, WebcrawlError
from webcrawl.exports.exporters import SpreadsheetExporter
from webcrawl.exports.tables import TableExporter
from webcrawl.files.names import STORE_NAME
from webcrawl.files.replacing import replacing

STANDARD_OUTPUT = "stdout:"
FOR_SPREADSHEETS = "for_spreadsheets"
"""A feed's option: CSV gets a BOM, so that Excel reads it as UTF-8, and a space after each comma in a list."""

_NOT_APPENDABLE = ("json", "xml", "xlsx", "sqlite", "parquet")


def named_feeds(targets: Iterable[str], *, overwrite: bool = True) -> dict[str, dict[str, Any]]:
    """The FEEDS setting for targets such as `items.CSV`, `items:json` and `-`."""
    feeds = {}
    for target in targets:
        path, colon, name = target.rpartition(":")
        if not (colon and name.isalnum()):
            path, name = target, "jsonl" if target == "-" else Path(target).suffix[1:]
        how: dict[str, Any] = {"format": name.lower(), FOR_SPREADSHEETS: True}
        feeds[STANDARD_OUTPUT if path == "-" else path] = how | (
            {"overwrite": True} if overwrite and path != "-" else {}
        )
    return feeds


def local_path(uri: str) -> Path | None:
    if uri.startswith("file:"):
        return Path(file_uri_to_path(uri))
    return None if uri == STANDARD_OUTPUT or "://" in uri else Path(uri)


def is_stream(path: Path) -> bool:
    return path.exists() and not path.is_file()


def has_content(path: Path | None) -> bool:
    return bool(path and path.is_file() and path.stat().st_size)


def check_feed(uri: str, options: Mapping[str, Any], formats: Iterable[str]) -> None:
    """Find out before a crawl, not after it, that its items cannot be written. Raises WebcrawlError."""
    if options["format"] not in formats:
        raise OptionError(f"{uri}: unknown format {options['format']}; the formats are {', '.join(sorted(formats))}")
    if options["format"] == "parquet" and not find_spec("pyarrow"):
        raise OptionError(f"{uri}: Parquet needs pyarrow, which pip install 'webcrawl[parquet]' brings")
    path = local_path(uri)
    if path and path.name == STORE_NAME and options["format"] == "sqlite":
        raise OptionError(f"{uri}: that is the name of a crawl's store; give the items another")
    if not path or path.is_char_device() or path.is_fifo():
        return
    if has_content(path) and not options.get("overwrite") and options["format"] in _NOT_APPENDABLE:
        raise OptionError(f"-o cannot add to the {options['format']} file {path}; -O replaces it")
    if path.is_dir():
        raise WebcrawlError(f"cannot write to {path}: it is a folder")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise unwritable(uri, error) from None


def unwritable(uri: str, error: OSError) -> WebcrawlError:
    where = "standard output" if uri == STANDARD_OUTPUT else uri
    return WebcrawlError(f"cannot write to {where}: {error.strerror or error}")


def csv_options(path: Path | None, feed: Mapping[str, Any], columns: list[str]) -> dict[str, Any]:
    """A feed's options, completed for SpreadsheetExporter. Rows that are added to a file keep to its header."""
    is_plain_file = path is not None and not is_stream(path) and "postprocessing" not in feed
    appends = is_plain_file and has_content(path) and not feed.get("overwrite")
    named, encoding = feed.get("item_export_kwargs", {}), feed.get("encoding") or "utf-8"
    has_header = named.get("include_headers_line", True)
    own: dict[str, Any] = {"columns": columns, "may_widen": is_plain_file and has_header}
    if feed.get(FOR_SPREADSHEETS):
        own["join_multivalued"] = ", "
        encoding = "utf-8-sig" if path and not appends and encoding == "utf-8" else encoding
    if path and appends and has_header:
        with _reading(path, encoding, named) as rows:
            named = {**named, "columns": next(rows), "include_headers_line": False}
    return {**feed, "encoding": encoding, "item_export_kwargs": own | named}


def table_options(feed: Mapping[str, Any], columns: list[str], dates: Iterable[str]) -> dict[str, Any]:
    """A feed's options, completed for a TableExporter."""
    return {**feed, "item_export_kwargs": {"columns": columns, "dates": dates, **feed.get("item_export_kwargs", {})}}


def widen_csv(path: Path, columns: list[str], feed: Mapping[str, Any]) -> None:
    """Give a file the header of the columns that it has come to have, and each row as many cells."""
    named, encoding = feed["item_export_kwargs"], feed["encoding"]
    with path.open("rb") as old:
        encoding = "utf-8-sig" if old.read(3) == b"\xef\xbb\xbf" else encoding
    with replacing(path) as file, _reading(path, encoding, named) as rows:
        text = TextIOWrapper(file, encoding, "surrogateescape", newline="")
        writer = csv.writer(text, **_dialect(named))
        next(rows)
        writer.writerow(columns)
        writer.writerows(row + [""] * (len(columns) - len(row)) for row in rows)
        text.detach()


@contextmanager
def _reading(path: Path, encoding: str, named: Mapping[str, Any]) -> Iterator[Iterator[list[str]]]:
    csv.field_size_limit(2**31 - 1)
    with path.open(
        encoding="utf-8-sig" if encoding == "utf-8" else encoding, errors="surrogateescape", newline=""
    ) as file:
        yield csv.reader(file, **_dialect(named))


def _dialect(named: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in named.items() if name == "dialect" or hasattr(csv.excel, name)}


def write_items(
    target: str,
    settings: BaseSettings,
    columns: list[str],
    items: Iterable[Mapping[str, Any]],
    dates: Iterable[str] = (),
) -> list[str]:
    """With no crawl, as `webcrawl export` does. Returns what the format could not hold. Raises WebcrawlError."""
    ((uri, feed),) = named_feeds([target]).items()
    exporters, path = settings.getwithbase("FEED_EXPORTERS"), local_path(uri)
    check_feed(uri, feed, exporters)
    if not path and uri != STANDARD_OUTPUT:
        raise OptionError(f"export writes to a local file or standard output, not to {uri.partition(':')[0]}://")
    exporter_class, feed = load_object(exporters[feed["format"]]), feed | {"encoding": "utf-8"}
    if issubclass(exporter_class, SpreadsheetExporter):
        feed = csv_options(path, feed, columns)
    elif issubclass(exporter_class, TableExporter):
        feed = table_options(feed, columns, dates)
    try:
        with replacing(path) if path else standard_output() as file:
            exporter = exporter_class(file, encoding=feed["encoding"], indent=0, **feed.get("item_export_kwargs", {}))
            exporter.start_exporting()
            for item in items:
                exporter.export_item(item)
            exporter.finish_exporting()
    except OSError as error:
        raise unwritable(uri, error) from None
    return exporter.notes if isinstance(exporter, TableExporter) else []


@contextmanager
def standard_output() -> Iterator[BinaryIO]:
    """A reader that has had enough, such as `head`, is no failure."""
    try:
        yield sys.stdout.buffer
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would try again as it exits
        if not isinstance(error, BrokenPipeError):
            raise unwritable(STANDARD_OUTPUT, error) from None
