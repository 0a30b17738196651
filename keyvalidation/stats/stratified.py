"""A rate from a stratified random sample, and how to share a sample among the strata."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass

from keyvalidation.stats.estimate import Estimate, wilson
from keyvalidation.stats.table import Floats, Mask

_LEAST = 2  # from each stratum


@dataclass(frozen=True)
class SampledStratum:
    """A stratum's members: whether each was drawn, looked at (drawn or not) and found right."""

    drawn: Mask
    known: Mask
    right: Mask


def allocate(total: int, sizes: Sequence[int], spreads: Sequence[float]) -> list[int]:
    """Neyman's allocation, a member at a time, so that a larger sample holds a smaller one."""
    taken = [0] * len(sizes)

    def turn(at: int) -> tuple[bool, float, int]:
        return taken[at] >= _LEAST, -sizes[at] * spreads[at] / (taken[at] + 0.5), at

    turns = sorted(turn(at) for at, size in enumerate(sizes) if size)
    for _ in range(min(total, sum(sizes))):
        at = heapq.heappop(turns)[-1]
        taken[at] += 1
        if taken[at] < sizes[at]:
            heapq.heappush(turns, turn(at))
    return taken


def rate_of_the_rest(stratum: SampledStratum, weights: Floats) -> Estimate:
    """The rate among the members that nobody looked at. Its interval is for the draw alone.

    Members of no weight are left out. A drawn member that nobody looked at may be either, so it
    widens the interval both ways.
    """
    drawn, known, right = stratum.drawn, stratum.known, stratum.known & stratum.right
    size, taken, seen, hits, rest = (
        float(weights[each].sum()) for each in (..., drawn, drawn & known, drawn & right, ~known)
    )
    if not (seen and rest):
        return Estimate.undefined("the sample has none of them")
    # Kish's size, and the finite population correction as a larger sample.
    scale = taken / float((weights[drawn] ** 2).sum()) * size / max(size - taken, size * 1e-9)
    low = wilson(hits * scale, taken * scale).low or 0
    high = wilson(min(hits + taken - seen, taken) * scale, taken * scale).high or 0
    found = float(weights[right].sum())
    value, low, high = (
        min(max((each * size - found) / rest, 0), 1) for each in (hits / seen, low, high)
    )
    return Estimate(value, low, high)
