"""report.html: what happened, in one file that works offline."""

import html

from webcrawl.outputs.files import replacing
from webcrawl.outputs.summary import Summary
from webcrawl.store.database import Store


def write_report(store: Store, summary: Summary) -> None:
    rows = "".join(f"<li>{html.escape(f'{each.urls} {each.outcome}: {each.reason}')}" for each in summary.reasons)
    with replacing(store.folder / "report.html") as file:
        file.write(
            f'<!doctype html><meta charset="utf-8"><h1>{html.escape(summary.verdict)}</h1><ul>{rows}</ul>'.encode()
        )
