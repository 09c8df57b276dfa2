"""The report's picture, as SVG: a tree of rows, a bar for each, and arcs for the links between them."""

from collections import Counter
from collections.abc import Iterator
from urllib.parse import unquote

from webcrawl.report.markup import Html, fill, joined
from webcrawl.report.outline import Group, Row
from webcrawl.words import counted

MOST_ARCS = 60

_TOP, _STEP, _INDENT = 40, 22, 16
_LABEL_WIDTH, _CHARACTER_WIDTH = 330, 7.3
_BAR_LEFT, _BAR_WIDTH = 400, 230
_ARC_LEFT, _ARC_WIDTH = 660, 400

_PICTURE = """<section id="structure"><h2>Structure</h2><div class="wide">
<svg viewBox="0 0 1000 {height}" role="img" aria-label="The site's folders, and the links between them">
<marker id="arrow" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="8" markerHeight="8" markerUnits="userSpaceOnUse"
 orient="auto-start-reverse"><path d="M0 1L8 4L0 7z"/></marker>
<g class="captions"><text x="8" y="14">Folder or page</text><text x="{bars}" y="14">Pages</text>
<text x="{dots}" y="14">Links between them</text></g>
{arcs}
{rows}
</svg></div>
<p class="quiet legend"><i class="fetched"></i> fetched <i class="skipped"></i> skipped <i class="failed"></i> failed.
A thicker arc is more links{heaviest}. Point at a row to see its own.</p></section>"""
_ROW = """<g class="row {classes}" data-row="{number}"><title>{about}</title>
<rect class="band" y="{top}" width="{width}" height="{height}" rx="4"/>
<text x="{x}" y="{y}" dy="4">{label}</text>{parts}</g>"""
_ARC = """<path class="arc" d="M{edge} {top}C{bulge:.0f} {top} {bulge:.0f} {bottom} {edge} {bottom}" data-rows="{rows}"
 stroke-width="{width:.1f}" marker-start="{start}" marker-end="{end}"><title>{about}</title></path>"""


def draw(rows: list[Row], links: Counter[tuple[int, int]]) -> Html:
    if not rows:
        return Html()
    largest = max(row.group.pages for row in rows if not row.is_heading)
    pairs: Counter[tuple[int, int]] = Counter()
    for (source, target), count in links.items():
        pairs[min(source, target), max(source, target)] += count
    return fill(
        _PICTURE,
        height=_y(len(rows)),
        bars=_BAR_LEFT,
        dots=_ARC_LEFT - 4,
        arcs=joined(_arcs(rows, links, pairs.most_common(MOST_ARCS))),
        rows=joined(_row(number, row, largest) for number, row in enumerate(rows)),
        heaviest=f"; these are the heaviest {MOST_ARCS} of {len(pairs)}" * (len(pairs) > MOST_ARCS),
    )


def _arcs(rows: list[Row], links: Counter[tuple[int, int]], pairs: list[tuple[tuple[int, int], int]]) -> Iterator[Html]:
    for (upper, lower), count in reversed(pairs):
        down, up = links[upper, lower], links[lower, upper]
        yield fill(
            _ARC,
            edge=_ARC_LEFT + 5,
            top=_y(upper),
            bottom=_y(lower),
            bulge=_ARC_LEFT + 25 + _ARC_WIDTH * (lower - upper) / max(len(rows), 14),
            rows=f"{upper} {lower}",
            width=1 + 6 * (count - 1) / max(pairs[0][1], 20),
            start="url(#arrow)" if up else "none",
            end="url(#arrow)" if down else "none",
            about=f"{rows[upper].label} to {rows[lower].label}: {counted(down, 'link')}, and {up:,} back",
        )


def _row(number: int, row: Row, largest: int) -> Html:
    x, y, group = 8 + _INDENT * min(row.level, 10), _y(number), row.group
    parts = [] if row.is_heading else list(_bar(group, y, largest))
    if row.parent is not None:
        parts.append(fill('<path class="branch" d="M{} {}V{}H{}"/>', x - _INDENT + 4, _y(row.parent) + 9, y, x - 4))
    if not group.is_page:
        parts.append(fill('<text class="count" x="{}" y="{}" dy="4">{:,}</text>', _BAR_LEFT - 10, y, group.pages))
    label, room = unquote(row.label).removeprefix("file://"), int((_LABEL_WIDTH - x) / _CHARACTER_WIDTH)
    classes = {"heading": row.is_heading, "rest": row.is_rest, "failed": group.failed == group.pages}
    return fill(
        _ROW,
        classes=" ".join(name for name, applies in classes.items() if applies),
        number=number,
        about=f"{group.prefix}: {counted(group.pages, 'page')}, {group.failed:,} failed, {group.skipped:,} skipped",
        top=y - _STEP // 2,
        width=_ARC_LEFT + 5,
        height=_STEP,
        x=x,
        y=y,
        label=label if len(label) <= room else f"…{label[1 - room :]}",
        parts=joined(parts),
    )


def _bar(group: Group, y: int, largest: int) -> Iterator[Html]:
    yield fill('<path class="leader" d="M{0} {2}H{1}"/><circle cx="{1}" cy="{2}" r="3.5"/>', _BAR_LEFT, _ARC_LEFT, y)
    left = float(_BAR_LEFT)
    counts = {"fetched": group.pages - group.failed - group.skipped, "skipped": group.skipped, "failed": group.failed}
    for outcome, count in counts.items():
        if count:
            width = max(3, _BAR_WIDTH * count / max(largest, 20))
            yield fill('<rect class="{}" x="{:.1f}" y="{}" width="{:.1f}" height="12"/>', outcome, left, y - 6, width)
            left += width


def _y(number: int) -> int:
    return _TOP + _STEP * number
