"""Records with several columns, from a table of extractors."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from webcrawl import values
from webcrawl.scrape.extractors import Between, Css, Extractor, Fragment, Regex, XPath

_KINDS = {"css": Css, "xpath": XPath, "regex": Regex}
_KEYS = (*_KINDS, "begin", "end", "format", "all")


@dataclass(frozen=True)
class Fields:
    extractors: Mapping[str, Extractor]
    each: XPath | None = None

    @classmethod
    def of(cls, fields: Mapping[str, Any], each: Any = None) -> "Fields":
        """Each field is an extractor, a table as in a fields file, or a CSS selector. Raises ValueError."""
        extractors = {}
        for name, given in fields.items():
            try:
                extractors[name] = extractor(given)
            except ValueError as error:
                raise ValueError(f"field {name}: {error}") from None
        if not extractors or "url" in extractors:
            raise ValueError(
                "every item has a url already; give that field another name" if extractors else "names no field"
            )
        return cls(extractors, None if each is None else repeated(each))

    @classmethod
    def of_document(cls, document: Mapping[str, Any]) -> "Fields":
        """From a parsed fields file."""
        top = {key.lower(): value for key, value in document.items()}
        fields = top.get("fields")
        if not isinstance(fields, Mapping):
            raise ValueError("has no [fields] table")
        if unknown := top.keys() - {"each", "fields"}:
            raise ValueError(f"has {min(unknown)} outside [fields], where only each may stand")
        if isinstance(fields.get("each"), str):
            raise ValueError("has each below [fields]; move that line above it")
        return cls.of(fields, top.get("each"))

    def records(self, whole: Fragment) -> Iterator[dict[str, Any]]:
        """A record in which no field matched is no record."""
        for fragment in map(whole.part, self.each.nodes(whole)) if self.each else [whole]:
            found = {name: (each, each.values(fragment)) for name, each in self.extractors.items()}
            record = {
                name: list(matches) if each.all else next(matches, None) for name, (each, matches) in found.items()
            }
            if any(value not in (None, []) for value in record.values()):
                yield record


def repeated(each: Any) -> XPath:
    """The selector of the elements that each make an item."""
    chosen = XPath(each) if isinstance(each, str) and each.startswith(("/", "./", "(")) else extractor(each)
    if not isinstance(chosen, XPath):
        raise ValueError("each must be a CSS selector or an XPath")
    return chosen


def extractor(given: Any) -> Extractor:
    if isinstance(given, Extractor):
        return given
    if isinstance(given, str):
        return Css(given)
    if not isinstance(given, Mapping):
        raise ValueError('expected a table such as { css = "h2" }')
    table = {str(key).lower(): value for key, value in given.items()}
    if unknown := table.keys() - _KEYS:
        raise ValueError(f"unknown key {min(unknown)}; the keys are {', '.join(_KEYS)}")
    how: dict[str, Any] = {"all": values.boolean(table.pop("all", False))}
    if not all(isinstance(value, str) for value in table.values()):
        raise ValueError("selectors, patterns and markers are written in quotes")
    if "format" in table:
        how["format"] = table.pop("format").lower()
    if table and table.keys() <= {"begin", "end"}:
        return Between(table.get("begin", ""), table.get("end", ""), **how)
    if len(table) != 1:
        raise ValueError("give just one of css, xpath, regex, or begin with end")
    ((kind, written),) = table.items()
    chosen: Extractor = _KINDS[kind](written, **how)
    return chosen
