"""Line up two sequences. rapidfuzz does it in linear memory, where difflib can take quadratic time on a long table."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple, TypeVar

from rapidfuzz.distance import Levenshtein

T = TypeVar("T")


class Stretch(NamedTuple):
    is_same: bool
    old: slice
    new: slice


def stretches(old: Sequence[T], new: Sequence[T], key: Callable[[T], Hashable]) -> Iterator[Stretch]:
    """Yield, by turns, the stretches in which the keys of the two agree and those in which they do not."""
    numbers: dict[Hashable, int] = {}
    olds, news = ([numbers.setdefault(key(each), len(numbers)) for each in side] for side in (old, new))
    for is_same, group in groupby(Levenshtein.opcodes(olds, news, score_hint=16), lambda step: step.tag == "equal"):
        steps = list(group)
        first, last = steps[0], steps[-1]
        yield Stretch(is_same, slice(first.src_start, last.src_end), slice(first.dest_start, last.dest_end))
