"""The report's tables and counts, as HTML."""

from html import escape
from typing import Any
from urllib.parse import unquote

from webcrawl.report.markup import Html, fill, joined
from webcrawl.report.tables import Count, Table

LONGEST_URL_SHOWN = 200

_TABLE = """<section id="{name}"><h2>{title}</h2>
<input type="search" placeholder="Filter" aria-label="Filter the table {name}" hidden>
<div class="rows"><table><thead><tr>{headings}</tr></thead><tbody>
{rows}
</tbody></table></div>{rest}</section>"""
_COUNT = '<tr><td>{}</td><td class="number">{:,}</td><td class="bar"><i class="{}" style="width: {:.0%}"></i></td></tr>'


def table_title(table: Table) -> Html:
    return fill("{} <b>{:,}</b>" if table.total else "{}", table.title, table.total)


def table_section(table: Table, site: str) -> Html:
    """URLs are shown without `site`, which nearly all of them begin with."""
    kinds = table.columns.values()
    cells = ("".join(_cell(*pair, site) for pair in zip(kinds, row, strict=True)) for row in table.rows)
    rest = fill('<p class="quiet">Showing {:,} of {:,}: {}.</p>', len(table.rows), table.total, table.rest)
    return fill(
        _TABLE,
        name=table.name,
        title=table_title(table),
        headings=joined(fill('<th class="{}">{}</th>', kind, heading) for heading, kind in table.columns.items()),
        rows=joined(Html(f"<tr>{row}</tr>") for row in cells),
        rest=rest if table.total > len(table.rows) else "",
    )


def count_section(title: str, counts: list[Count]) -> Html:
    largest = max(count.urls for count in counts)
    rows = joined(fill(_COUNT, label, urls, outcome, urls / largest) for label, urls, outcome in counts)
    return fill('<section><h2>{}</h2><table class="counts">{}</table></section>', title, rows)


def _cell(kind: str, value: Any, site: str) -> str:
    if value is None:
        return "<td></td>"
    match kind:
        case "url":
            content = _link(value, site)
        case "number":
            content = f"{value:,}"
        case "tag":
            content = f'<span class="{escape(value)}">{escape(value)}</span>'
        case "sources":
            sources, others = value
            content = " ".join(_link(url, site) for url in sources)
            content += f" <small>and {others:,} more, in links.csv</small>" * bool(others)
        case _:
            content = escape(value)
    return f'<td class="{kind}">{content}</td>'


def _link(url: str, site: str) -> str:
    """The store holds only http, https and file URLs, so none of them is a script."""
    text = unquote(url.removeprefix(site) if url.startswith(f"{site}/") else url)
    return f'<a href="{escape(url)}">{escape(text[:LONGEST_URL_SHOWN])}{"…" * (len(text) > LONGEST_URL_SHOWN)}</a>'
