"""Where the report's picture puts things: a tree of rows, a bar for each, and arcs for the links between them."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import unquote

from webcrawl.outputs.outline import Row

MOST_ARCS = 60

_TOP, _STEP, _INDENT = 44, 22, 16
_LABEL_WIDTH, _CHARACTER_WIDTH = 330, 7.3
_BAR_LEFT, _BAR_WIDTH = 400, 230
_ARC_LEFT, _ARC_WIDTH = 660, 340


class Line(NamedTuple):
    row: Row
    label: str
    x: int
    y: int
    branch: str  # the path from its parent's line
    bars: list[tuple[str, float, float]]  # outcome, left edge and width


class Arc(NamedTuple):
    upper: int
    lower: int
    down: int  # links from the upper row to the lower
    up: int
    path: str
    width: float


@dataclass(frozen=True)
class Picture:
    lines: list[Line]
    arcs: list[Arc]
    pairs: int  # of linked rows, drawn or not
    height: int
    bar_left: int = _BAR_LEFT
    arc_left: int = _ARC_LEFT


def draw(rows: list[Row], links: dict[tuple[int, int], int]) -> Picture:
    largest = max((row.group.pages for row in rows if not row.is_heading), default=1)
    pairs: Counter[tuple[int, int]] = Counter()
    for (source, target), count in links.items():
        pairs[min(source, target), max(source, target)] += count
    heaviest = max(pairs.values(), default=1)
    arcs = []
    for (upper, lower), count in reversed(pairs.most_common(MOST_ARCS)):
        edge, bulge = _ARC_LEFT + 5, _ARC_LEFT + 20 + _ARC_WIDTH * 1.2 * (lower - upper) / max(len(rows), 16)
        path = f"M{edge} {_y(upper)}C{bulge:.0f} {_y(upper)} {bulge:.0f} {_y(lower)} {edge} {_y(lower)}"
        width = round(0.8 + 6 * (count - 1) / max(heaviest - 1, 20), 1)
        arcs.append(Arc(upper, lower, links.get((upper, lower), 0), links.get((lower, upper), 0), path, width))
    return Picture([_line(number, row, largest) for number, row in enumerate(rows)], arcs, len(pairs), _y(len(rows)))


def _line(number: int, row: Row, largest: int) -> Line:
    x, y, group = 8 + _INDENT * min(row.level, 10), _y(number), row.group
    branch = "" if row.parent is None else f"M{x - _INDENT + 4} {_y(row.parent) + 9}V{y}H{x - 4}"
    bars, left = [], float(_BAR_LEFT)
    counts = {"fetched": group.pages - group.failed - group.skipped, "skipped": group.skipped, "failed": group.failed}
    for outcome, count in counts.items():
        if count and not row.is_heading:
            width = max(3, _BAR_WIDTH * count / max(largest, 20))
            bars.append((outcome, round(left, 1), round(width, 1)))
            left += width
    label, room = unquote(row.label).removeprefix("file://"), int((_LABEL_WIDTH - x) / _CHARACTER_WIDTH)
    return Line(row, label if len(label) <= room else f"…{label[1 - room :]}", x, y, branch, bars)


def _y(number: int) -> int:
    return _TOP + _STEP * number
