"""Write a crawl's items to the files named by -O, -o or FEEDS. They come from the store, so each is there once."""

import os
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object
from w3lib.url import file_uri_to_path

from webcrawl.errors import OptionError, WebcrawlError
from webcrawl.files.replacing import replacing
from webcrawl.store.listing import Item

_APPENDABLE = ("jsonl", "jsonlines", "jl", "csv", "txt")


@dataclass(frozen=True)
class Feed:
    path: Path | None  # None for standard output
    format: str
    exporter: type
    overwrite: bool = True
    fields: Any = None
    exporter_options: dict[str, Any] = field(default_factory=dict)

    def check(self) -> None:
        """Find out before a crawl, not after it, that the file cannot be written."""
        if not self.path or self.path.is_char_device() or self.path.is_fifo():
            return
        if self.has_content and not self.overwrite and self.format not in _APPENDABLE:
            raise OptionError(f"-o cannot add to the {self.format} file {self.path}; -O replaces it")
        if self.path.is_dir():
            raise WebcrawlError(f"cannot write to {self.path}: it is a folder")
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.path.parent).close()
        except OSError as error:
            raise WebcrawlError(f"cannot write to {self.path}: {error.strerror}") from None

    @property
    def has_content(self) -> bool:
        return bool(self.path and self.path.is_file() and self.path.stat().st_size)

    def write(self, columns: list[str], items: Iterable[Item]) -> int:
        """Returns how many items there were."""
        count = 0
        options = {"encoding": "utf-8", "fields_to_export": self.fields, **self.exporter_options}
        appends = self.has_content and not self.overwrite
        if self.format == "csv":
            options |= {"fields_to_export": self.fields or columns, "include_headers_line": not appends}
            if self.path and not appends and options["encoding"] == "utf-8":
                options["encoding"] = "utf-8-sig"
        with self._opened(appends) as file:
            exporter = self.exporter(file, **options)
            exporter.start_exporting()
            for item in items:
                exporter.export_item(item)
                count += 1
            exporter.finish_exporting()
        return count

    @contextmanager
    def _opened(self, appends: bool) -> Iterator[BinaryIO]:
        if self.path:
            with self.path.open("ab") if appends else replacing(self.path) as file:
                yield file
        else:
            with standard_output() as file:
                yield file


@contextmanager
def standard_output() -> Iterator[BinaryIO]:
    """A reader that has had enough, such as `head`, is no failure."""
    try:
        yield sys.stdout.buffer
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def feeds_of(settings: BaseSettings, spider: str, default_format: str = "") -> list[Feed]:
    """The feeds in the FEEDS setting, checked. With none, standard output in `default_format`, if that is given."""
    named = settings.getdict("FEEDS") or ({"stdout:": {"format": default_format}} if default_format else {})
    feeds = [_feed(str(uri), options, settings, spider) for uri, options in named.items()]
    for feed in feeds:
        feed.check()
    return feeds


def _feed(uri: str, options: dict[str, Any], settings: BaseSettings, spider: str) -> Feed:
    uri = uri.replace("%(name)s", spider).replace("%(time)s", time.strftime("%Y-%m-%dT%H-%M-%S", time.gmtime()))
    if "://" in uri and not uri.startswith("file://"):
        raise OptionError(f"items go to a local file or standard output, not to {uri.partition(':')[0]}://")
    exporters = settings.getwithbase("FEED_EXPORTERS")
    if (name := options.get("format", "")) not in exporters:
        raise OptionError(f"{uri}: unknown format {name}; the formats are json, jsonl, csv, xml and txt")
    exporter_options = {
        "encoding": options.get("encoding") or settings["FEED_EXPORT_ENCODING"] or "utf-8",
        "indent": options.get("indent", settings.getint("FEED_EXPORT_INDENT")),
        **options.get("item_export_kwargs", {}),
    }
    return Feed(
        None if uri in ("-", "stdout:") else Path(file_uri_to_path(uri) if uri.startswith("file://") else uri),
        name,
        load_object(exporters[name]),
        bool(options.get("overwrite")),
        options.get("fields") or settings.getdictorlist("FEED_EXPORT_FIELDS") or None,
        exporter_options,
    )


def named_feeds(targets: Iterable[str], *, overwrite: bool = True) -> dict[str, dict[str, Any]]:
    """The FEEDS setting for targets such as `items.CSV`, `items:json` and `-`."""
    feeds = {}
    for target in targets:
        path, colon, name = target.rpartition(":")
        if not (colon and name.isalnum()):
            path, name = target, "jsonl" if target == "-" else Path(target).suffix[1:]
        feeds[path] = {"format": name.lower(), "overwrite": overwrite}
    return feeds
