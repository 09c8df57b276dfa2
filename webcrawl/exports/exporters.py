"""Item exporters for the formats in which Scrapy's own would let a site's text do harm, and one for pipes."""

import re
from collections.abc import Iterable, Sequence
from io import BytesIO
from typing import Any

from itemadapter import ItemAdapter, is_item
from scrapy.exporters import BaseItemExporter, CsvItemExporter, XmlItemExporter
from scrapy.utils.serialize import ScrapyJSONEncoder

from webcrawl.errors import harmless
from webcrawl.files.spreadsheet import cell
from webcrawl.items import NESTED_COLUMNS, spread

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class SpreadsheetExporter(CsvItemExporter):
    """`columns` are those known in advance. With `may_widen`, a field that comes later gets a column at the end of
    its row, and whoever owns the file must then mend the header.
    """

    def __init__(self, file: BytesIO, *, columns: Sequence[str] = (), may_widen: bool = False, **options: Any) -> None:
        super().__init__(file, **{"errors": "replace", **options})
        self.is_widened = False
        self._known, self._may_widen = list(columns), may_widen and not self.fields_to_export
        self._is_chosen = bool(self.fields_to_export)

    @property
    def columns(self) -> list[str]:
        return list(self.fields_to_export or ())

    def finish_exporting(self) -> None:
        if self._headers_not_written and (self.fields_to_export or self._known):  # even with no items
            self._write_headers_and_set_fields_to_export({})
        super().finish_exporting()

    def export_item(self, item: Any) -> None:
        item = tabular(item, [*self._known, *self.columns])
        if self._may_widen and not self._headers_not_written:
            known = set(self.columns)
            if new := [name for name in ItemAdapter(item).field_names() if name not in known]:
                self.fields_to_export, self.is_widened = self.columns + new, True
        super().export_item(item)

    def _write_headers_and_set_fields_to_export(self, item: Any) -> None:
        if not self._is_chosen and (self._known or self._may_widen):
            self.fields_to_export = list(dict.fromkeys([*self._known, *ItemAdapter(item).field_names()]))
            self.is_widened = not self.include_headers_line and 0 < len(self._known) < len(self.columns)
            self._autodetected_fields = not self._may_widen  # which has Scrapy warn of a field that is left out
        super()._write_headers_and_set_fields_to_export(item)

    def serialize_field(self, field: Any, name: str, value: Any) -> Any:
        value = super().serialize_field(field, name, value)
        is_nested = isinstance(value, list | tuple) or is_item(value)
        return cell(json_text(value) if is_nested else value)


def tabular(item: Any, columns: Sequence[str]) -> Any:
    """With its nested columns spread out, if the columns that are known leave no place for them as one."""
    is_nested = isinstance(item, dict) and NESTED_COLUMNS in item and columns and NESTED_COLUMNS not in columns
    return spread(item) if is_nested else item


def json_text(value: Any) -> str:
    return ScrapyJSONEncoder(ensure_ascii=False, default=_as_json).encode(value)


def _as_json(value: Any) -> Any:
    return ItemAdapter(value).asdict() if is_item(value) else str(value)


class XmlExporter(XmlItemExporter):
    def _export_xml_field(self, name: str, serialized_value: Any, depth: int) -> None:
        if isinstance(serialized_value, str) or serialized_value is None:
            serialized_value = _NOT_IN_XML.sub("\ufffd", serialized_value or "")
        tag = re.sub(r"[^\w.-]|^(?![^\W\d])", "_", name)
        super()._export_xml_field(tag, serialized_value, depth)


class TextExporter(BaseItemExporter):
    """An item's `value` alone if it has one, else its fields between tabs."""

    def __init__(self, file: BytesIO, **options: Any) -> None:
        super().__init__(dont_fail=True, **options)
        self._file = file

    def export_item(self, item: Any) -> None:
        item = dict(self.get_serialized_fields(item))
        cells: Iterable[str] = (" ".join(("" if value is None else str(value)).split()) for value in item.values())
        line = "\t".join(cells)
        if item.keys() == {"url", "value"}:
            line = item["value"] if isinstance(item["value"], str) else json_text(item["value"])
        self._file.write((harmless(line) if self._file.isatty() else line).encode(errors="replace") + b"\n")
