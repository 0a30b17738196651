"""How many more of two runs' replies people would have to check, to settle which is the better.

They are the fewest that give 80% power at the next look, shared between the runs by Neyman's rule.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from math import ceil, sqrt
from statistics import NormalDist

import numpy as np

from keyvalidation.analysis.deciding.sample import USUAL_SAMPLE
from keyvalidation.analysis.gaps import Gap
from keyvalidation.analysis.run_scores import Checks, RunScores
from keyvalidation.stats.estimate import Z95
from keyvalidation.stats.looks import quantile_for, share_after, share_at
from keyvalidation.stats.misclassification import miss_rate
from keyvalidation.stats.power import Design

_GROWTH = 1.5  # at least, since each look at a sample spends some of the error rate
_LEAST, _STEP = 30, 10


@dataclass(frozen=True)
class Settling:
    """The `sizes` of sample, by run, that would probably settle a comparison if its gap stays as it is.

    They take `replies` more checks. If `rows_too_few`, checking every reply would not settle it.
    """

    replies: int = 0
    sizes: dict[str, int] = field(default_factory=dict)
    rows_too_few: bool = False
    is_first: bool = False  # too little is known of the gap, so these are only a first sample


def to_settle(gap: Gap, runs: Mapping[str, RunScores]) -> Settling | None:
    """Plan the checks for a gap that is not significant. None if no check is left that could help."""
    checks = {
        name: each.checks for name, each in runs.items() if each.checks and each.checks.unchecked
    }
    if not checks:
        return None
    if lacking := sum(runs[name].sample_lacking for name in checks):
        return Settling(lacking)
    undrawn = {name: USUAL_SAMPLE for name, each in checks.items() if not each.drawn}
    size = abs(gap.difference.value or 0)
    last = share_after(sum(each.checks.looks for each in runs.values() if each.checks))
    least = gap.of_rows * quantile_for(last) / Z95  # that checking every reply could show
    could_grow = gap.is_open or size <= least < size + gap.doubt
    if gap.difference.value is None or (undrawn and could_grow):
        first = _planned(checks, undrawn)
        return first and replace(first, is_first=True)
    if size <= least:
        return Settling(rows_too_few=True)
    spreads = {name: _spread(runs[name]) for name in checks}
    for sizes in _growing(checks, spreads):
        looks = [each.looks + (sizes[name] > each.drawn) for name, each in checks.items()]
        left = sum(
            spreads[name] * (1 / sizes[name] - 1 / checks[name].checkable) for name in checks
        )
        needed = quantile_for(share_at(max(sum(looks) - len(looks) + 1, 1))) * sqrt(
            (gap.of_rows / Z95) ** 2 + left
        )
        if size >= needed + NormalDist().inv_cdf(Design().power) * sqrt(left):
            return _planned(checks, sizes)
    return _planned(checks, {name: each.checkable for name, each in checks.items()})


def _growing(runs: Mapping[str, Checks], spreads: Mapping[str, float]) -> Iterator[dict[str, int]]:
    """Yield ever larger samples, shared between the runs by Neyman's rule (1934)."""
    widest = max(spreads.values())
    for most in range(_LEAST, max(each.checkable for each in runs.values()), _STEP):
        sizes = {}
        for name, each in runs.items():
            wanted = max(_STEP * ceil(most * sqrt(spreads[name] / widest) / _STEP), _LEAST)
            is_worth_a_look = wanted >= _GROWTH * each.drawn
            sizes[name] = min(wanted, each.checkable) if is_worth_a_look else each.drawn
        if any(sizes[name] > each.drawn for name, each in runs.items()):
            yield sizes


def _planned(runs: Mapping[str, Checks], sizes: Mapping[str, int]) -> Settling | None:
    sizes = {name: min(size, runs[name].checkable) for name, size in sizes.items()}
    larger = {name: size for name, size in sizes.items() if size > runs[name].drawn}
    more = (min(size - runs[name].drawn, runs[name].unchecked) for name, size in larger.items())
    return Settling(sum(more), larger) if larger else None


def _spread(scores: RunScores) -> float:
    """Estimate the variance of people's verdict on one reply, once the judge's is known."""
    marks = scores.marks(scores.asked > 0, scores.asked)
    if scores.sample and scores.checks:
        return max(marks.scatter * float(scores.asked.sum()) ** 2 / scores.checks.unchecked, 0.01)
    if not marks.judged:
        return 0.25
    errors, sound = marks.judged.errors, marks.judged.sound / marks.judged.judged
    passes = np.array([1 - (errors.false_alarms.value or 0), miss_rate(errors)])
    cells = (each * (sound, 1 - sound) for each in (passes, 1 - passes))
    return max(sum(float(each.prod() / each.sum()) for each in cells if each.sum()), 0.01)
