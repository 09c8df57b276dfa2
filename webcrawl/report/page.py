"""report.html: what happened, in one file that works offline."""

import time
from functools import cache, partial
from os.path import commonprefix
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from webcrawl import __version__
from webcrawl.errors import harmless
from webcrawl.files.replacing import replacing
from webcrawl.report.outline import outline
from webcrawl.report.picture import draw
from webcrawl.report.tables import counts, tables
from webcrawl.store import outcomes
from webcrawl.store.database import Store
from webcrawl.store.structure import Structure
from webcrawl.summary import Summary
from webcrawl.web import urls
from webcrawl.words import spelled_size

if TYPE_CHECKING:
    from jinja2 import Environment

LONGEST_URL_SHOWN = 200

_LINKED_SCHEMES = (*urls.WEB_SCHEMES, "file:")  # a spider's own requests may have any other, such as data:
_TEMPLATES = Path(__file__).parent / "templates"


def write_report(store: Store, summary: Summary) -> None:
    save_report(store, report_of(store, summary))


def save_report(store: Store, report: bytes) -> None:
    with replacing(store.folder / "report.html") as file:
        file.write(report)


def report_of(store: Store, summary: Summary) -> bytes:
    structure = Structure(store)
    site = _site(structure)
    page = (
        _environment()
        .get_template("page.html")
        .render(
            shown=partial(_shown, site=site),
            version=__version__,
            written=time.strftime("%Y-%m-%d %H:%M %Z"),
            site=_name(store, site) or summary.spider,
            summary=summary,
            size=spelled_size(summary.size),
            picture=draw(*outline(structure)),
            counts=counts(store),
            tables=tables(store, structure, summary),
        )
    )
    return harmless(page).encode(errors="replace")


def load_templates() -> None:
    """That is half the work of a small report, and needs nothing of the crawl."""
    for name in _environment().list_templates():
        _environment().get_template(name)


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters["number"] = "{:,}".format
    environment.tests["linkable"] = lambda url: url.startswith(_LINKED_SCHEMES)
    return environment


def _site(structure: Structure) -> str:
    """What all the pages' URLs begin with: an origin, a local folder, or nothing."""
    shared = commonprefix([structure.whole.first, structure.whole.last])  # noqa: RUF071
    if shared.startswith("file:"):
        return shared.rpartition("/")[0]
    origin = urls.split(shared).origin
    return origin if shared.startswith(f"{origin}/") else ""


def _name(store: Store, site: str) -> str:
    if site.startswith("file:"):
        return unquote(site.rpartition("/")[2]) or "local files"
    host = urls.split(site or outcomes.first_start(store)).host
    return f"{host} and others" if host and not site else host


def _shown(url: str, site: str) -> str:
    """Without `site`, which nearly every URL begins with."""
    text = unquote(url.removeprefix(site) if url.startswith(f"{site}/") else url)
    return text if len(text) <= LONGEST_URL_SHOWN else f"{text[:LONGEST_URL_SHOWN]}…"
