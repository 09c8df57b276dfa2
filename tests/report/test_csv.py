from hypothesis import given
from hypothesis import strategies as st

from webcrawl.files.spreadsheet import write_csv, write_texts_as_csv

TEXTS = st.text("a é,\"'\r\n\t\0\ud800", max_size=4)


@given(rows=st.lists(st.tuples(TEXTS, TEXTS, TEXTS), max_size=6))
def test_the_quick_way_writes_the_same_bytes(tmp_path_factory, rows):
    quick, usual = (tmp_path_factory.getbasetemp() / name for name in ("quick.csv", "usual.csv"))
    write_texts_as_csv(quick, "abc", rows)
    write_csv(usual, "abc", rows)
    assert quick.read_bytes() == usual.read_bytes()
