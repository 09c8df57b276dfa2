"""The docs say what the code does. Run this module to write the tables of options again."""

import re
from pathlib import Path

from webcrawl.commands import COMMANDS, SPIDERS
from webcrawl.launch.project import own_settings, spider_named
from webcrawl.options.table import Options

ROOT = Path(__file__).parents[1]
OPTIONS = ROOT / "docs/options.md"
FIRST_TABLE = "## Every spider"


def table(heading, rows):
    lines = [f"| `{row.name}` | {row.default} | {row.help} |" for row in rows]
    return "\n".join([heading, "", "| Option | Default | Meaning |", "|---|---|---|", *lines, ""])


def options_page():
    shared = [(row.name, row.default) for row in Options.table()]
    tables = [table(FIRST_TABLE, Options.table())]
    for name in SPIDERS:
        rows = spider_named(name, own_settings()).options_class.table()
        if own := [row for row in rows if (row.name, row.default) not in shared]:
            tables.append(table(f"## `{name}`", own))
    return OPTIONS.read_text("utf-8").partition(FIRST_TABLE)[0] + "\n".join(tables)


def test_the_options_page_is_current():
    assert OPTIONS.read_text("utf-8") == options_page()


def test_every_command_is_documented_and_has_help(run):
    for name in (*SPIDERS, *COMMANDS):
        assert re.search(rf"`(webcrawl )?{name}\b", OPTIONS.read_text("utf-8"))
        assert run(name, "--help").stdout.startswith(f"usage: webcrawl {name}")


def test_links_between_the_docs_lead_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    targets = {
        page.parent / link for page in pages for link in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text("utf-8"))
    }
    assert [target for target in targets if not target.exists()] == []
    assert targets >= set(pages[1:])


if __name__ == "__main__":
    OPTIONS.write_text(options_page(), "utf-8")
