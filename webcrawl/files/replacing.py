"""Write a file so that it has its name only once it is whole."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from webcrawl.errors import WebcrawlError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    if path.exists() and not path.is_file():  # a pipe or a device
        with path.open("wb") as file:
            yield file
        return
    path = path.resolve() if path.is_symlink() else path
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            yield file
        try:
            partial.replace(path)
        except PermissionError as error:  # Windows refuses while a program, such as a spreadsheet, has the file open
            raise WebcrawlError(
                f"cannot replace {path}: {error.strerror}. If a program has it open, close that and try again."
            ) from None
    finally:
        partial.unlink(missing_ok=True)
