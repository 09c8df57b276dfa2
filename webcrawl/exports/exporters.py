"""Item exporters for the formats in which Scrapy's own would let a site's text do harm, and one for pipes."""

import json
import re
from collections.abc import Iterable
from io import BytesIO
from typing import Any

from scrapy.exporters import BaseItemExporter, CsvItemExporter, XmlItemExporter

from webcrawl.errors import harmless
from webcrawl.files.spreadsheet import cell

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class SpreadsheetExporter(CsvItemExporter):
    def __init__(self, file: BytesIO, **options: Any) -> None:
        super().__init__(file, **{"errors": "replace", **options})

    def start_exporting(self) -> None:
        if self.fields_to_export:  # even with no items
            self._headers_not_written = False
            self._write_headers_and_set_fields_to_export({})

    def serialize_field(self, field: Any, name: str, value: Any) -> Any:
        if isinstance(value, list) and all(isinstance(each, str) for each in value):
            value = ", ".join(value)
        return cell(json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value)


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

    def export_item(self, item: dict[str, Any]) -> None:
        cells: Iterable[str] = (" ".join(("" if value is None else str(value)).split()) for value in item.values())
        line = str(item["value"]) if item.keys() == {"url", "value"} else "\t".join(cells)
        self._file.write((harmless(line) if self._file.isatty() else line).encode(errors="replace") + b"\n")
