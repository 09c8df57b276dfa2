"""How faithfully `export markdown` keeps real manuals, and how fast it is beside trafilatura alone.

    python benchmarks/manuals.py [NAME ...] [--root DIR] [--keep DIR] [--speed]

Each manual is judged against the element in which its generator puts the content. The Markdown is read back by another
parser, markdown-it. `--root` is where the Debian packages were unpacked, if they are not installed.
"""

import json
import re
import sys
import tempfile
import time
from argparse import ArgumentParser
from collections import Counter
from pathlib import Path
from subprocess import DEVNULL
from typing import NamedTuple

from markdown_it import MarkdownIt
from measuring import WEBCRAWL, measure
from turbohtml import Element, Text, parse
from w3lib.url import file_uri_to_path

BLOCKS = "p, div, li, dt, dd, td, th, br, pre, h1, h2, h3, h4, h5, h6, caption, summary, section, sup, sub, text"
KINDS = {"headings": "h1, h2, h3, h4, h5, h6", "items": "li", "code": "pre:not(pre pre)"}
NEVER_CONTENT = "script, style, noscript, button, select, svg > title, a.headerlink, [hidden]"


class Manual(NamedTuple):
    package: str
    folder: str
    content: str  # selects the content
    within: str = ""  # selects the furniture in that


MANUALS = {
    "Sphinx": Manual("python3.11-doc", "python3.11/html", "div[role=main]"),
    "DocBook": Manual("postgresql-doc-15", "postgresql-doc-15/html", "body", ".navheader, .navfooter"),
    "SQLite": Manual("sqlite3-doc", "sqlite3", "body", "body > div.nosearch:first-of-type, [style*='display:none']"),
    "Apache": Manual("apache2-doc", "apache2-doc/manual/en", "#page-content", "#quickview, .toplang, .top"),
    "Texinfo": Manual("octave-doc", "octave/octave.html", "body", "div.header, a.copiable-anchor"),
    "Asciidoctor": Manual("git-doc", "git-doc", "body", "#footer"),
    "MkDocs": Manual("mkdocs-doc", "mkdocs/html", "div[role=main]"),
    "Doxygen": Manual("libjsoncpp-doc", "libjsoncpp-doc", "div.header, div.contents", ".summary, .ttc, .lineno"),
    "Javadoc": Manual("libcommons-io-java-doc", "libcommons-io-java/api", "main", ".source-line-no"),
    "Node.js": Manual("nodejs-doc", "nodejs/api", "#apicontent", "a.mark"),
    "rustdoc": Manual("cargo-doc", "cargo/doc/syn", "#main-content", "a.anchor"),
    "mdBook": Manual("rust-doc", "rust-doc/html/book", "main"),
    "gtk-doc": Manual("libglib2.0-doc", "../gtk-doc/html/glib", "body", ".navigation, .footer, .listing_lines"),
    "Erlang": Manual("erlang-doc", "erlang-doc/lib/stdlib-4.2/doc/html", "#content", ".footer"),
}


def spaced(element: Element) -> Element:
    for block in element.select(BLOCKS):
        block.insert_before(Text(" "))
        block.insert_after(Text(" "))
    return element


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text)


def judge(original: Element, exported: Element, tally: Counter[str]) -> list[str]:
    """Add one page to the tally, and return what it lost."""
    expected, found = Counter(words(original.text)), Counter(words(exported.text))
    kept = (expected & found).total()
    tally.update(pages=1, whole=kept >= 0.95 * expected.total(), words=found.total(), furniture=found.total() - kept)
    lost = [] if kept >= 0.95 * expected.total() else [f"words: {' '.join(list(expected - found)[:20])}"]
    for kind, selector in KINDS.items():
        # Markdown has no list or code block in a table's cell: there they are a marked line and inline code.
        in_cells = (
            "".join(words(" ".join(cell.text for cell in exported.select("td, th")))) if kind != "headings" else ""
        )
        has = Counter("".join(words(each.text))[:60] for each in exported.select(selector))
        for each in original.select(selector):
            if start := "".join(words(each.text))[:60]:
                is_kept = has[start] > 0 or bool(each.closest("td, th") and start in in_cells)
                has[start] -= 1
                tally.update({kind: 1, f"{kind} kept": is_kept})
                lost += [] if is_kept else [f"{kind}: {start}"]
    return lost


def score(manual: Manual, files: Path) -> Counter[str]:
    tally: Counter[str] = Counter()
    reader = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])
    reader.validateLink = bool  # it would take links to local files for text
    with (files.parent / "losses.txt").open("w", encoding="utf-8") as losses:
        for file in sorted(files.rglob("*.md")):
            _, url, _, _, text = file.read_text("utf-8").split("\n", 4)
            source = Path(file_uri_to_path(json.loads(url.removeprefix("url: "))))
            page = parse(source.read_bytes().decode(errors="replace"))
            if source.suffix == ".html" and (parts := page.select(manual.content)):
                for part in parts:
                    part.remove(", ".join(filter(None, [NEVER_CONTENT, manual.within])))
                original = Element("div", children=[part.extract() for part in parts])
                exported = parse(reader.render(text)).find("body")
                assert exported
                losses.writelines(f"{file.name} {each}\n" for each in judge(spaced(original), spaced(exported), tally))
    return tally


def trafilatura_seconds(site: Path) -> float:
    import trafilatura

    began = time.perf_counter()
    for file in site.rglob("*.html"):
        trafilatura.extract(file.read_bytes(), output_format="markdown", include_links=True)
    return time.perf_counter() - began


def run(name: str, site: Path, work: Path, with_speed: bool) -> bool:
    if not (work / "crawl").exists():
        measure(
            [*WEBCRAWL, "check", site, "--out", work / "crawl", "--quiet"],
            accept=(0, 3, 4),
            stdout=DEVNULL,
            stderr=DEVNULL,
        )
    cost = measure([*WEBCRAWL, "export", work / "crawl", "markdown", "-o", work / "md"], accept=(0, 4), stderr=DEVNULL)
    tally = score(MANUALS[name], work / "md")
    shares = [tally[f"{kind} kept"] / tally[kind] if tally[kind] else 1 for kind in KINDS]
    shares += [tally["whole"] / tally["pages"], tally["furniture"] / tally["words"]]
    speed = f"{cost.seconds:7.1f} s{trafilatura_seconds(site):7.1f} s" if with_speed else ""
    print(f"{name:12}{tally['pages']:6}{''.join(f'{share:10.1%}' for share in shares)}{speed}", flush=True)
    return min(shares[:-1]) >= 0.98 and shares[-1] <= 0.03


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(MANUALS))
    parser.add_argument("--root", type=Path, default=Path("/"))
    parser.add_argument("--keep", type=Path, help="Keep the crawls, the Markdown and a list of losses here.")
    parser.add_argument("--speed", action="store_true", help="Add the times of the export and of trafilatura.")
    given = parser.parse_args()
    print(f"{'':12}{'pages':>6}{''.join(f'{each:>10}' for each in [*KINDS, 'whole', 'furniture'])}")
    passed = []
    with tempfile.TemporaryDirectory() as scratch:
        for name in given.names:
            places = (root / "usr/share/doc" / MANUALS[name].folder for root in (given.root, Path("/")))
            if not (site := next(filter(Path.is_dir, places), None)):
                sys.exit(f"{name} needs Debian's {MANUALS[name].package}")
            passed.append(run(name, site.resolve(), (given.keep or Path(scratch)) / name, given.speed))
    sys.exit(not all(passed))
