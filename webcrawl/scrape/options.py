"""The options of `scrape`."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from webcrawl import values
from webcrawl.errors import OptionError
from webcrawl.options import CONTENT, EXTENT, Options, option, path
from webcrawl.scrape.extractors import FORMATS, Extractor, MainContent
from webcrawl.scrape.fields import Fields, extractor, repeated
from webcrawl.starts import read_text

WAYS = ("begin", "end", "regex", "css", "xpath")


def _read_fields(value: Any) -> Fields:
    if isinstance(value, Mapping):
        return Fields.of(value)
    # A worker is sent the file's text, as it has no such file.
    text = value if "\n" in str(value) else read_text(path(value), "fields")
    try:
        return Fields.of_document(tomllib.loads(re.sub("\r\n?", "\n", text)))
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"is not valid TOML: {error}") from None


@dataclass(frozen=True, kw_only=True)
class ScrapeOptions(Options):
    depth: int | None = option(
        "0", values.optional(values.count(0)), "Links from a start page; none is the whole site.", EXTENT
    )
    begin: str | None = option("", str, "Take the source that follows this literal marker, up to end.", CONTENT)
    end: str | None = option("", str, "The literal marker that ends what begin starts.", CONTENT)
    regex: str | None = option("", str, "Take the matches of this regular expression: group 1 if it has one.", CONTENT)
    css: str | None = option("", str, "Take what this CSS selector selects.", CONTENT)
    xpath: str | None = option("", str, "Take what this XPath selects.", CONTENT)
    format: str | None = option(
        "",
        values.choice(*FORMATS),
        "html (the source; usual for markers and regex), text (usual otherwise), markdown or url (made absolute).",
        CONTENT,
    )
    fields: Fields | None = option("", _read_fields, "A TOML file that names several columns to take.", CONTENT)
    each: Extractor | None = option(
        "", repeated, "With fields, a selector: one item for each of these elements.", CONTENT
    )
    paginate: bool = option("no", values.boolean, 'Follow "next page" links, at any depth.', CONTENT)
    follow: tuple[re.Pattern[str], ...] = option(
        "", values.patterns, "Follow the links that hold this regular expression, at any depth.", EXTENT
    )
    pages: tuple[re.Pattern[str], ...] = option(
        "", values.patterns, "Take content only from pages whose URL holds this regular expression.", CONTENT
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.each and not self.fields:
            raise OptionError("each goes with fields")
        if self.fields and self.format:
            raise OptionError("format does not go with fields: give each field its own")
        self.extraction  # noqa: B018 (a bad selector is named before any request)

    @cached_property
    def extraction(self) -> Fields | Extractor:
        way = {name: value for name in WAYS if (value := getattr(self, name)) is not None}
        how = {"format": self.format} if self.format else {}
        if way and self.fields:
            raise OptionError(f"{min(way)} does not go with fields: give just one of them")
        try:
            if self.fields:
                return Fields.of(self.fields.extractors, self.each or self.fields.each)
            return extractor(way | how) if way else MainContent(format=self.format or "text")
        except ValueError as error:
            raise OptionError(str(error)) from None
