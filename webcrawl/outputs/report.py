"""report.html: what happened, in one file that works offline."""

import time
from http.client import responses as phrases
from os.path import commonprefix
from pathlib import Path
from urllib.parse import unquote

from webcrawl import __version__
from webcrawl.core import urls, values
from webcrawl.errors import harmless
from webcrawl.outputs.files import replacing
from webcrawl.outputs.outline import outline
from webcrawl.outputs.picture import draw
from webcrawl.outputs.summary import Summary, counted
from webcrawl.outputs.tables import tables
from webcrawl.store.database import Store
from webcrawl.store.graph import PAGES

MOST_COUNTS = 8
MOST_REASONS = 50

_TEMPLATES = Path(__file__).parent.parent / "templates" / "report"


def write_report(store: Store, summary: Summary) -> None:
    from jinja2 import Environment, StrictUndefined  # not at start-up, where it would delay every command

    _gather_pages(store)
    site = _site(store)
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(short=lambda url: _short(url, site), number="{:,}".format, counted=counted)
    page = environment.from_string(_template("page.html")).render(
        style=_template("style.css"),
        script=_template("script.js"),
        version=__version__,
        written=time.strftime("%Y-%m-%d %H:%M %Z"),
        site=_name(store, site),
        summary=summary,
        size=values.spelled_size(summary.size),
        reasons=summary.reasons[:MOST_REASONS],
        counts=_counts(store),
        picture=draw(*outline(store)),
        tables=tables(store, has_changes=bool(summary.changes)),
    )
    with replacing(store.folder / "report.html") as file:
        file.write(harmless(page).encode(errors="replace"))


def _gather_pages(store: Store) -> None:
    """The temporary table `nodes`. `row` is a page's place in the picture."""
    for statement in (
        "DROP TABLE IF EXISTS temp.nodes",
        """CREATE TEMP TABLE nodes (id INTEGER PRIMARY KEY, url TEXT, outcome TEXT, depth INTEGER, title TEXT,
                                    links_in INTEGER DEFAULT 0, row INTEGER)""",
        f"INSERT INTO nodes (id, url, outcome, depth, title) SELECT id, url, outcome, depth, title FROM ({PAGES})",
        "CREATE INDEX temp.nodes_by_url ON nodes (url)",
        """UPDATE nodes SET links_in = holders FROM (
               SELECT target, count(*) AS holders FROM nodes CROSS JOIN links ON source = id
               WHERE kind = 'link' AND target != source AND outcome = 'fetched' GROUP BY target)
           WHERE id = target""",
    ):
        store.db.execute(statement)


def _site(store: Store) -> str:
    """What all the pages' URLs begin with: an origin, a local folder, or nothing."""
    ends = [store.value(f"SELECT {end}(url) FROM nodes") or "" for end in ("min", "max")]
    shared = commonprefix(ends)  # noqa: RUF071
    if shared.startswith("file:"):
        return shared.rpartition("/")[0]
    origin = urls.split(shared).origin
    return origin if shared.startswith(f"{origin}/") else ""


def _name(store: Store, site: str) -> str:
    if site.startswith("file:"):
        return unquote(site.rpartition("/")[2]) or "local files"
    first = site or store.value("SELECT url FROM urls WHERE start ORDER BY run DESC, place") or ""
    return urls.split(first).host + " and others" * (not site and bool(first))


def _short(url: str, site: str) -> str:
    text = unquote(url.removeprefix(site) if site and url.startswith(f"{site}/") else url)
    return text if len(text) <= 200 else f"{text[:200]}…"


def _counts(store: Store) -> dict[str, list[tuple[str, int, str]]]:
    """Label, count and outcome: by status, and by type."""
    statuses = store.db.execute(
        """SELECT status, count(*), min(outcome) FROM latest WHERE state = 2 AND (status NOT NULL OR outcome = 'failed')
           GROUP BY 1 ORDER BY 2 DESC, 1"""
    )
    types = store.db.execute(
        """SELECT coalesce(content_type, 'unknown'), count(*), outcome FROM latest JOIN pages ON url_id = id
           WHERE outcome = 'fetched' GROUP BY 1 ORDER BY 2 DESC, 1"""
    )
    named = [(f"{code} {phrases.get(code, '')}" if code else "no answer", n, outcome) for code, n, outcome in statuses]
    return {"By status": _largest(named), "By type": _largest(types.fetchall())}


def _largest(counts: list[tuple[str, int, str]]) -> list[tuple[str, int, str]]:
    rest = sum(count for _, count, _ in counts[MOST_COUNTS:])
    return counts[:MOST_COUNTS] + [("others", rest, "outside")] * bool(rest)


def _template(name: str) -> str:
    return (_TEMPLATES / name).read_text("utf-8")
