"""report.html: what happened, in one file that works offline."""

import time
from os.path import commonprefix
from pathlib import Path
from urllib.parse import unquote

from webcrawl import __version__
from webcrawl.errors import harmless
from webcrawl.files.replacing import replacing
from webcrawl.report.markup import Html, fill, joined
from webcrawl.report.outline import outline
from webcrawl.report.picture import draw
from webcrawl.report.sections import count_section, table_section, table_title
from webcrawl.report.tables import counts, tables
from webcrawl.store.database import Store
from webcrawl.store.graph import PAGES
from webcrawl.summary import Summary
from webcrawl.web import urls
from webcrawl.words import spelled_size

_OUTCOMES = ("fetched", "redirected", "skipped", "failed")
_TEMPLATES = Path(__file__).parent / "templates"


def write_report(store: Store, summary: Summary) -> None:
    _gather_pages(store)
    site = _site(store)
    filled = tables(store, summary)
    changes = ", ".join(f"{count:,} {change}" for change, count in summary.changes.items())
    notes = [f"Since the last run: {changes}"] * bool(changes) + summary.notes
    page = fill(
        _template("page.html"),
        style=_template("style.css"),
        script=_template("script.js"),
        version=__version__,
        written=time.strftime("%Y-%m-%d %H:%M %Z"),
        site=_name(store, site),
        spider=summary.spider,
        status=summary.status.name.lower(),
        verdict=summary.verdict[:1].upper() + summary.verdict[1:],
        notes=joined(fill("<p>{}</p>", note) for note in notes),
        totals=joined(_total(name, summary.outcomes.get(name, 0)) for name in _OUTCOMES),
        size=spelled_size(summary.size),
        contents=joined(fill('<a href="#{}">{}</a>', table.name, table_title(table)) for table in filled),
        picture=draw(*outline(store)),
        counts=joined(count_section(title, rows) for title, rows in counts(store).items() if rows),
        tables=joined(table_section(table, site) for table in filled),
    )
    with replacing(store.folder / "report.html") as file:
        file.write(harmless(page).encode(errors="replace"))


def _gather_pages(store: Store) -> None:
    """The temporary table `nodes`. `row` is a page's place in the picture."""
    for statement in (
        "DROP TABLE IF EXISTS temp.nodes",
        """CREATE TEMP TABLE nodes (id INTEGER PRIMARY KEY, url TEXT, outcome TEXT, depth INTEGER, title TEXT,
                                    links_in INTEGER DEFAULT 0, row INTEGER)""",
        f"""INSERT INTO nodes (id, url, outcome, depth, title)
            SELECT id, url, outcome, depth, title FROM ({PAGES}) WHERE outcome != 'redirected'""",
        "CREATE INDEX temp.nodes_by_url ON nodes (url)",
        # A link to a redirect counts for the page that it lands on.
        """UPDATE nodes SET links_in = holders FROM (
               SELECT coalesce(redirect, target) AS landing, sum(holders) AS holders FROM (
                   SELECT target, count(*) AS holders FROM nodes CROSS JOIN links ON source = id
                   WHERE kind = 'link' AND target != source AND outcome = 'fetched' GROUP BY target)
               CROSS JOIN urls ON id = target GROUP BY landing)
           WHERE id = landing""",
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


def _total(outcome: str, count: int) -> Html:
    return fill('<div class="{}"><dt>{}</dt><dd>{:,}</dd></div>', outcome * bool(count), outcome, count)


def _template(name: str) -> Html:
    return Html((_TEMPLATES / name).read_text("utf-8"))
