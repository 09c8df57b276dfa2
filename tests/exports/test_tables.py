"""Limits of the table formats."""

from io import BytesIO

import openpyxl
import pytest

from webcrawl.exports.tables import WorkbookExporter


@pytest.mark.parametrize(("count", "is_cut"), [(16_383, False), (16_384, True)])
def test_an_emoji_takes_two_of_a_cells_characters(count, is_cut):
    exporter = WorkbookExporter(file := BytesIO())
    exporter.start_exporting()
    exporter.export_item({"text": "🦦" * count})
    exporter.finish_exporting()
    assert openpyxl.load_workbook(file).active["A2"].value == "🦦" * 16_383
    assert bool(exporter.gaps) == is_cut
