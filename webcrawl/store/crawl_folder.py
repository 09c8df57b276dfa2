"""Find the mirror that a folder belongs to."""

from pathlib import Path

from webcrawl.store.database import FILE_NAME

SITE = "site"  # the folder of a mirror's copy, beside its store


def crawl_folder(folder: Path) -> Path | None:
    """Return the crawl's folder, given that folder, its `site` folder, or a host's folder inside `site`."""
    whole = folder.resolve() if folder.name in ("", "..") else folder
    candidates = [folder, *(each.parent for each in (whole, whole.parent) if each.name == SITE)]
    return next((each for each in candidates if (each / FILE_NAME).is_file()), None)
