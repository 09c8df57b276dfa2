import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webcrawl.files.names import folded
from webcrawl.mirror.filenames import _mended_name, distinguished, file_name
from webcrawl.web import urls


@pytest.mark.parametrize(
    ("path", "media_type", "name"),
    [
        ("/", "text/html", "index.html"),
        ("/guide/start", "text/html", "guide/start.html"),
        ("/list.php?page=2", "text/html", "list.php@page=2.html"),
        ("/a.css?v=3", "text/css", "a@v=3.css"),
        ("/%E8%B3%87%E6%96%99.htm", "text/html", "資料.htm"),
        ("/notes.html", "text/plain", "notes.html.txt"),
        ("/thumb.php", "image/png", "thumb.php.png"),
        ("/a.tar.gz", "application/x-gzip", "a.tar.gz"),
        ("/lib.mjs", "application/javascript", "lib.mjs"),
        ("/CON/aux.txt", "text/plain", "CON_/aux_.txt"),
    ],
)
def test_names_are_readable(path, media_type, name):
    assert file_name(f"http://h.test:81{path}", media_type) == f"h.test_81/{name}"


awkward = st.sampled_from(
    ["/", "..", "%2e%2e%2f", "%5c", "%00", "%ff", "nul", "COM1", ".", " ", "%20", ":", "?", "*", "한" * 60]
)
paths = st.lists(awkward | st.text(max_size=6), max_size=12).map("".join)


@given(paths, st.sampled_from(["text/html", "image/png", "application/octet-stream"]))
def test_every_name_is_legal_and_inside_the_folder(path, media_type):
    url = urls.address(f"http://h.test/{path}")
    name = distinguished(file_name(url, media_type), url)
    assert name.startswith("h.test/")
    for part in [*name.split("/"), *file_name(url, media_type).split("/")]:
        assert 0 < len(part.encode()) <= 255
        assert not re.search(r'[<>:"|?*\\\x00-\x1f]|[. ]\Z|^(con|prn|aux|nul|com\d|lpt\d) *(\.|\Z)', part, re.I)


def test_case_and_composition_fold_together():
    assert folded("Caf\u00e9") == folded("cafe\u0301") != folded("cafe")


plain_names = st.lists(
    st.sampled_from(["a", "B1", "_", "-", ".", "Con", "lpt1", ".html", "x" * 50]), min_size=1, max_size=3
)


@given(st.sampled_from(["h.test", "h.test:81", "h.test.", "aux.test"]), st.lists(plain_names.map("".join), min_size=1))
def test_the_shortcut_for_plain_pages_changes_no_name(host, names):
    url = urls.address(f"http://{host}/{'/'.join(names)}.html")
    assert file_name(url, "text/html") == _mended_name(url, "text/html")
