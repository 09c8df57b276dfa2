import pytest

from webcrawl.exports.rewritable_folder import rewriting
from webcrawl.messages.errors import WebcrawlError


def export(place, files):
    with rewriting(place, "test") as folder:
        for name, text in files.items():
            folder.write(name, text.encode())
    return folder


def contents(place):
    files = (file for file in place.rglob("[!.]*") if file.is_file())
    return {file.relative_to(place).as_posix(): file.read_text() for file in files}


def test_only_what_differs_is_touched_and_only_its_own_files_are_deleted(tmp_path):
    export(tmp_path, {"same": "1", "new": "1", "a/b/gone": "1", "edited": "1"})
    (tmp_path / "edited").write_text("mine")
    (tmp_path / "notes").write_text("mine")
    before = (tmp_path / "same").stat().st_ino
    assert export(tmp_path, {"same": "1", "new": "2"}).counts == {"unchanged": 1, "written": 1, "deleted": 1}
    assert contents(tmp_path) == {"same": "1", "new": "2", "edited": "mine", "notes": "mine"}
    assert ((tmp_path / "same").stat().st_ino, (tmp_path / "a").exists()) == (before, False)


def test_what_is_in_the_way_stays_and_is_a_gap(tmp_path):
    (place := tmp_path / "out").mkdir()
    (place / "file").write_text("mine")
    (place / "folder").mkdir()
    (place / "link").symlink_to(tmp_path)
    folder = export(place, {"file": "1", "file/below": "1", "folder": "1", "link/x": "1", "../y": "1"})
    assert ([gap.count for gap in folder.gaps], contents(tmp_path)) == ([5], {"out/file": "mine"})


def test_after_a_crash_nothing_is_deleted_and_its_files_are_still_its_own(tmp_path):
    export(tmp_path, {"old": "1", "kept": "1"})
    with pytest.raises(KeyboardInterrupt), rewriting(tmp_path, "test") as folder:
        folder.write("kept", b"2")
        folder.write("stray", b"2")
        raise KeyboardInterrupt
    assert set(contents(tmp_path)) == {"old", "kept", "stray"}
    assert (export(tmp_path, {"kept": "3"}).gaps, contents(tmp_path)) == ([], {"kept": "3"})


def test_a_file_is_no_folder(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(WebcrawlError, match="it is a file"):
        export(tmp_path / "file", {})
