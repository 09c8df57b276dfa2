import csv

from hypothesis import given
from hypothesis import strategies as st

from webcrawl.files.spreadsheet import write_csv

TEXTS = st.text("a é,\"'\r\n\t", max_size=4)


@given(rows=st.lists(st.lists(TEXTS, min_size=3, max_size=3), max_size=6))
def test_a_table_is_read_back_as_it_was_written(tmp_path_factory, rows):
    write_csv(path := tmp_path_factory.getbasetemp() / "table.csv", "abc", rows)
    with path.open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file)) == [["a", "b", "c"], *rows]
