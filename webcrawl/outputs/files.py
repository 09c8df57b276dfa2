"""Write a file so that it has its name only once it is whole."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: Path, scratch: Path | None = None) -> Iterator[BinaryIO]:
    """The file grows in `scratch`, which must be on the same disk, or else beside `path`."""
    if path.exists() and not path.is_file():  # a pipe or a device
        with path.open("wb") as file:
            yield file
        return
    path = path.resolve() if path.is_symlink() else path
    partial = (scratch or path.parent) / f".{path.name}.partial"
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes, scratch: Path) -> None:
    """For the many files of a crawl's own folder. `scratch` is cleared of anything that a failure leaves."""
    partial = scratch / "file"
    partial.write_bytes(content)
    try:
        partial.replace(path)
    except FileNotFoundError:
        path.parent.mkdir(parents=True)
        partial.replace(path)
