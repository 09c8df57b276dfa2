"""Decide from samples which variants of a family are worth a request.

A variant is fetched unless there is evidence against it. There are two kinds of evidence: its step has changed nothing
on other pages, or it only combines a listing's known choices, and such combinations have shown nothing new.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import isqrt
from typing import NamedTuple

from webcrawl.web.families import Kind, Variant

LEAST_SAMPLES = 3  # of a step; a step with many links needs the square root of their number
LINKS_FOR_OWN_SAMPLE = 10  # a page with this many links of one step is not judged by other pages alone
MOST_LABELS = 10  # pieces of text that a step may change on every page, such as "Split view"
FIRST_TRIES = 10  # of a family's combinations
TRIES_FOR_NEWS = 10
MOST_ROOTS_IN_VAIN = 5  # of one script, on which a choice is tried
MOST_COPIES = 1000  # in a row, of combinations that are no listings

_IN_A_ROUND = 500
_ALWAYS_SAMPLED = (Kind.REVISION, Kind.EXPORT, Kind.GROWING)
_EDITION = re.compile(r"\b(?:\w*lang(?:uage)?|lng|locale|hl|v|ver|version|release|edition)=", re.I)


class Sample(NamedTuple):
    """What a fetched variant showed. The defaults stand for one that could not be read, which proves nothing."""

    is_news: bool = False  # it has words, pictures or links that no page before it had
    has_new_facts: bool = False  # it says something new of an entry, such as another price
    is_copy: bool = False  # it has exactly the text of some page before it
    is_aside: bool = (
        False  # it asks for a sign-in, is marked noindex unlike its page, or is no HTML and may be an export
    )
    difference: frozenset[int] | None = None  # its text against that of the most similar page, if only words differ
    is_reordered: bool = False  # it has that page's text in another order
    has_own_text: bool = False  # it says more than a title that other roots do not say
    is_listing: bool | None = None  # it differs from its root in entries, not in prose; None if in neither


@dataclass
class _Step:
    """The evidence on one step, or on the steps that differ only in their values."""

    samples: int = 0
    roots: set[str] = field(default_factory=set)
    steps: set[str] = field(default_factory=set)
    telling: int = 0  # the samples that an empty placeholder could not have given
    labels: frozenset[int] | None = None
    reordered: int = 0
    news: int = 0
    is_aside: bool = False
    unread: int = 0
    _differs: bool = False

    def add(self, variant: Variant, sample: Sample) -> None:
        is_first = not self.telling and self.labels is None  # its labels and headings are new in any case
        self.samples += 1
        self.roots.add(variant.root)
        self.steps.add(variant.step)
        if sample == Sample():
            self.unread += 1
            return
        if is_first:
            self.labels = sample.difference
        is_same = sample.difference is not None and sample.difference == self.labels and len(self.labels) <= MOST_LABELS
        # /docs/de/intro and ?lang=de may repeat a page that is not yet translated, which says nothing of the next page.
        is_same &= "=" in variant.step and not _EDITION.search(variant.step)
        self.reordered += sample.is_reordered
        self.news += not sample.is_copy and bool(sample.is_listing) and (sample.is_news or sample.has_new_facts)
        self.is_aside |= sample.is_aside
        self._differs |= not (sample.is_aside or is_same) or (sample.is_news and not is_first)
        self.telling += sample.is_aside or sample.is_reordered or sample.has_own_text

    @property
    def matters(self) -> bool:
        """A step that fails on some pages may well work on others, as one to a translation does."""
        return self._differs or (self.unread > 0 and not self.is_aside)

    def changes_nothing(self, needed: int) -> bool:
        return not self.matters and self.samples >= needed and (self.is_aside or self.telling > 1)


class Family:
    def __init__(self, kind: Kind, sorting: set[str]) -> None:
        """`sorting` has the names of the parameters that are known to sort. A site's families share it."""
        self._kind, self._sorting = kind, sorting
        self._steps: dict[str, _Step] = defaultdict(_Step)
        self._parameters: dict[tuple[str, ...], _Step] = defaultdict(_Step)  # the same, whatever their values
        self._tried: set[tuple[str, str]] = set()  # a root, and a choice that was made on it
        self._in_vain: Counter[tuple[str, str]] = Counter()  # by a root's address without its query, and a choice
        self._first_tries: set[str] = set()  # the URLs of the last round that made a new choice
        self._looks: Counter[bool | None] = Counter()
        self._tries, self._copies = LEAST_SAMPLES if kind in (Kind.REVISION, Kind.EXPORT) else FIRST_TRIES, 0

    @property
    def is_endless(self) -> bool:
        """Whether its combinations were given up with no evidence that they are needless."""
        return self._copies >= MOST_COPIES and not self._may_be_sampled

    def is_worth_it(self, variant: Variant) -> bool:
        """Whether the variant is sure to be chosen, so that it need not wait. If so, it counts as chosen."""
        step = self._steps.get(variant.step)
        if is_sure := bool(step and step.matters and not self._may_be_sampled and self._is_new(variant)):
            self._note_tried(variant)
        return is_sure

    def learn(self, variant: Variant, sample: Sample, *, weight: int = 1) -> None:
        """`weight` is the number of fetched variants that the sample stands for."""
        self._steps[variant.step].add(variant, sample)
        (alike := self._parameters[_names_in(variant.step)]).add(variant, sample)
        if sample.is_reordered and alike.reordered > 1 and len(varying := _varying(alike.steps)) == 1:
            self._sorting |= varying
        self._looks[sample.is_listing] += 1
        self._copies = self._copies + weight if sample.is_copy else 0
        if sample.is_news or (sample.has_new_facts and self._kind is not Kind.REVISION):
            self._tries += 0 if variant.url in self._first_tries else TRIES_FOR_NEWS * weight
        elif variant.url in self._first_tries:
            self._in_vain.update((variant.root.partition("?")[0], each) for each in variant.choices)

    def choose(self, waiting: Sequence[Variant]) -> Iterator[tuple[Variant, bool]]:
        """Yield the variants to fetch next, and whether each makes a new choice. The likeliest must come first."""
        combinations, self._first_tries = [], set()
        for variant in self._not_disproved(waiting):
            if self._is_new(variant):
                self._note_tried(variant)
                self._first_tries.add(variant.url)
                yield variant, True
            else:
                combinations.append(variant)
        if self._first_tries or self.is_endless:  # what the new choices show decides how combinations are treated
            return
        count = self._tries if self._may_be_sampled else self._unsampled_round(len(combinations))
        chosen = _spread(combinations, count)
        self._tries = max(self._tries - len(chosen), 0)
        yield from ((variant, False) for variant in chosen)

    def _unsampled_round(self, waiting: int) -> int:
        """Rounds grow, so that a listing is known for one before many of its combinations are fetched.

        Each round reads all that waits, so a large family of distinct pages is taken in a few large rounds.
        """
        if self._looks.total() < _IN_A_ROUND:
            return max(FIRST_TRIES, self._looks.total())
        return _IN_A_ROUND if self._copies else max(_IN_A_ROUND, waiting // 4)

    @property
    def _may_be_sampled(self) -> bool:
        listings, others = self._looks[True], self._looks[False]
        return self._kind in _ALWAYS_SAMPLED or (listings > 1 and listings >= 4 * others)

    def _without_sort_orders(self, waiting: Sequence[Variant]) -> Iterator[Variant]:
        """A parameter that sorts does so whatever its value. A few values are tried first, to find that out.

        Another order shows other entries only on a listing that is cut short, and then its samples have news.
        """
        by_names: dict[tuple[str, ...], list[Variant]] = defaultdict(list)
        for variant in waiting:
            by_names[_names_in(variant.step)].append(variant)
        for names, variants in by_names.items():
            evidence, one_of_each = self._parameters[names], {each.step: each for each in reversed(variants)}
            varying = _varying({*one_of_each, *evidence.steps})
            if evidence.reordered > 1 and not evidence.matters:
                continue
            if names and not evidence.samples and len(one_of_each) > LEAST_SAMPLES:
                yield from _spread(list(reversed(one_of_each.values())), LEAST_SAMPLES + 1)
            elif not (varying and varying <= self._sorting and evidence.samples and not evidence.news):
                yield from variants

    def _not_disproved(self, waiting: Sequence[Variant]) -> Iterator[Variant]:
        """Of a step that may yet prove to change nothing, yield only the samples that are still needed."""
        by_step: dict[str, list[Variant]] = defaultdict(list)
        for variant in self._without_sort_orders(waiting):
            by_step[variant.step].append(variant)
        for name, variants in by_step.items():
            step, alike = self._steps[name], self._parameters[_names_in(name)]
            # Once several values of a parameter have changed nothing, a further value needs fewer samples.
            is_likely = len(alike.steps) > LEAST_SAMPLES and alike.changes_nothing(LEAST_SAMPLES)
            needed = max(1 if is_likely else LEAST_SAMPLES, isqrt(len(variants)))
            is_disproved = step.changes_nothing(needed) or (is_likely and not step.matters and step.samples >= needed)
            if not name or step.matters or (step.samples >= needed and not is_disproved):
                yield from variants
                continue
            if not is_disproved:  # a combination may get no try, and the step would then never be decided
                variants = list(filter(self._is_new, variants)) or variants
            roots = Counter(variant.root for variant in variants)
            firsts = {variant.root: variant for variant in reversed(variants) if variant.root not in step.roots}
            if is_disproved:
                yield from (variant for root, variant in firsts.items() if roots[root] >= LINKS_FOR_OWN_SAMPLE)
            else:
                yield from _spread(list(reversed(firsts.values())) or variants, needed - step.samples)

    def _is_new(self, variant: Variant) -> bool:
        if self._kind in _ALWAYS_SAMPLED:
            return False
        script = variant.root.partition("?")[0]
        return self._kind is Kind.VIEW or any(
            (variant.root, each) not in self._tried
            and not (self._may_be_sampled and self._in_vain[script, each] >= MOST_ROOTS_IN_VAIN)
            for each in variant.choices
        )

    def _note_tried(self, variant: Variant) -> None:
        self._tried.update((variant.root, each) for each in variant.choices)


def _names_in(step: str) -> tuple[str, ...]:
    return tuple(each.partition("=")[0] for each in step.split() if "=" in each)


def _varying(steps: set[str]) -> set[str]:
    """The names of the parameters in whose values the steps differ."""
    choices = [set(step.split()) for step in steps]
    return set(_names_in(" ".join(set.union(*choices) - set.intersection(*choices))))


def _spread(variants: list[Variant], count: int) -> list[Variant]:
    """Neighbours are alike, so take half from the start and spread the other half over the rest."""
    first, rest = variants[: (count + 1) // 2], variants[(count + 1) // 2 :]
    return first + rest[:: max(len(rest) // max(count // 2, 1), 1)][: count // 2]
