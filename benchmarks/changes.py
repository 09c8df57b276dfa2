"""What the history costs, and the time and memory of an update's review and of a recrawl with nothing due."""

import tempfile
import zlib
from pathlib import Path

import rows
import servers
from measuring import UNPACED, WEBCRAWL, measure

PYTHON_DOCS = Path("/usr/share/doc/python3.11/html")
UPDATES = 10
PAGES = (10_000, 100_000)
ROWS = (250_000, 1_000_000)
MOST_GROWTH = 1.5


def _megabytes(out: Path) -> float:
    return sum(file.stat().st_size for file in (out / "crawl.sqlite", *out.glob("bodies/*"))) / 2**20


def _edited(route: servers.Route, edition: Path) -> servers.Route:
    """Put a line after each page's heading, which differs from page to page and with the text of the file `edition`."""

    def edit(host: str, path: str) -> tuple[float, servers.Reply]:
        wait, (status, kind, body, more) = route(host, path)
        line = f"</h1><p>Edition {edition.read_text()}.{zlib.crc32(path.encode())}</p>".encode()
        return wait, (status, kind, body.replace(b"</h1>", line, 1) if "html" in kind else body, more)

    return edit


def history() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        out, edition, sizes, seconds = Path(folder, "crawl"), Path(folder, "edition"), [], []
        with servers.scripted(_edited(servers.folder(PYTHON_DOCS, 0), edition)) as (url,):
            for number in range(UPDATES + 1):
                edition.write_text(str(number))
                seconds.append(measure([*WEBCRAWL, "mirror", url, "--out", out, *UNPACED]).processor_seconds)
                sizes.append(_megabytes(out))
    print(f"the store: {sizes[0]:.1f} MB at first, {sizes[1]:.1f} after one update, {sizes[-1]:.1f} after {UPDATES}")
    print(f"processor time: {seconds[0]:.1f} s at first, {seconds[-1]:.1f} s for the last update")
    return sizes[-1] <= 2 * sizes[0]


def pages() -> bool:
    peaks = []
    for size in PAGES:
        with tempfile.TemporaryDirectory() as folder:
            out, edition = Path(folder, "crawl"), Path(folder, "edition")
            with servers.scripted(_edited(servers.generated(size, links=3), edition)) as (url,):
                costs = []
                for number in range(2):
                    edition.write_text(str(number))
                    costs.append(measure([*WEBCRAWL, "follow", url, "--out", out, *UNPACED]))
                costs.append(measure([*WEBCRAWL, "recrawl", out]))
            costs.append(measure([*WEBCRAWL, "diff", out, "-O", Path(folder, "diff.csv")], accept=(3,)))
        steps = zip(("first run", "update", "recrawl", "diff"), costs, strict=True)
        print(f"{size:,} pages:", ", ".join(f"{s} {c.processor_seconds:.2f} s {c.peak_mb:.0f} MB" for s, c in steps))
        peaks.append(max(cost.peak_mb for cost in costs))
    return peaks[1] <= MOST_GROWTH * peaks[0]


def keyed_rows() -> bool:
    peaks = []
    for size in ROWS:
        with tempfile.TemporaryDirectory() as folder, servers.scripted(rows.catalogue(size)) as (url,):
            crawl = [*WEBCRAWL, "scrape", url, "--records", "auto", "--paginate", "--out", Path(folder, "crawl")]
            crawl += ["--key", "Name", "--only-changes", "-O", news := Path(folder, "news.jsonl"), *UNPACED]
            costs = [(measure(crawl), rows.rows_in(news)) for _ in range(2)]
        print(
            f"{size:,} rows:",
            ", ".join(f"{n:,} given in {c.processor_seconds:.0f} s {c.peak_mb:.0f} MB" for c, n in costs),
        )
        peaks.append(max(cost.peak_mb for cost, _ in costs))
    return peaks[1] <= MOST_GROWTH * peaks[0]
