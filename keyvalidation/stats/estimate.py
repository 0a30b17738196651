"""A figure with its 95% interval, and the interval for a rate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist

ALPHA = 0.05
Z95 = NormalDist().inv_cdf(1 - ALPHA / 2)
_DOUBT = 2


@dataclass(frozen=True)
class Estimate:
    """A range has no value, and an undefined figure has no number at all. Both have a reason."""

    value: float | None
    low: float | None
    high: float | None
    reason: str | None = None

    @classmethod
    def undefined(cls, reason: str) -> "Estimate":
        return cls(None, None, None, reason)

    @property
    def is_range(self) -> bool:
        return self.value is None and self.low is not None

    def as_percent(self) -> str:
        return self._written(".1%")

    def as_number(self) -> str:
        return self._written(".3f")

    def as_points(self) -> str:
        """A difference between two rates."""
        if self.low is None or self.high is None:
            return self.as_number()
        ends = f"{100 * self.low:+.1f} to {100 * self.high:+.1f}"
        if self.value is None:
            return f"{ends} points"
        return f"{100 * self.value:+.1f} points ({ends})"

    def scaled(self, factor: float, offset: float = 0) -> "Estimate":
        if self.value is None or self.low is None or self.high is None:
            return self
        value, low, high = (offset + factor * each for each in (self.value, self.low, self.high))
        return Estimate(value, low, high)

    def excludes(self, value: float) -> bool:
        return self.low is not None and self.high is not None and not self.low <= value <= self.high

    def _written(self, style: str) -> str:
        if self.low is None:
            return f"undefined: {self.reason}"
        ends = f"{self.low:z{style}} to {self.high:z{style}}"  # z: no "-0.0%"
        return ends if self.value is None else f"{self.value:z{style}} ({ends})"


def wilson(successes: float, trials: float) -> Estimate:
    """Wilson's score interval (1927)."""
    if not trials:
        return Estimate.undefined("there is nothing to count")
    rate = successes / trials
    shrink = 1 + Z95**2 / trials
    centre = (rate + Z95**2 / (2 * trials)) / shrink
    half = Z95 * math.sqrt(rate * (1 - rate) / trials + (Z95 / (2 * trials)) ** 2) / shrink
    return Estimate(rate, min(max(centre - half, 0.0), rate), max(min(centre + half, 1.0), rate))


def student(degrees: float) -> float:
    """The 97.5th percentile of Student's t."""
    from scipy.special import stdtrit

    return float(stdtrit(max(degrees, 1), 1 - ALPHA / 2))


def clustered_rate(clusters: Sequence[tuple[float, float]], most: float | None = None) -> Estimate:
    """A rate over clusters of (successes, trials): Wilson's interval on the effective sample size.

    With one trial in each cluster, that is the plain Wilson interval. `most` is what the trials
    are worth if they are independent: by default, their number.
    """
    trials = sum(size for _, size in clusters)
    if not trials:
        return wilson(0, 0)
    rate = min(sum(hits for hits, _ in clusters) / trials, 1.0)
    if all(size == clusters[0][1] and hits in (0, size) for hits, size in clusters):
        return wilson(sum(hits > 0 for hits, _ in clusters), len(clusters))
    squares = sum(size**2 for _, size in clusters)
    residuals = sum((hits - rate * size) ** 2 for hits, size in clusters)
    worth = effective_size(rate, trials**2 / squares, residuals / trials**2, most or trials)
    return rate_on(rate, worth)


def rate_on(rate: float, size: float) -> Estimate:
    """Wilson's interval on an effective sample size.

    Within two trials of either end it falls short, so there Poisson's bound takes over
    (Brown, Cai and DasGupta, 2001).
    """
    from scipy.special import gammaincinv

    interval = wilson(rate * size, size)
    assert interval.low is not None and interval.high is not None
    hits, misses = (
        float(gammaincinv(share * size, ALPHA)) / size if 0 < share * size < 2.5 else share
        for share in (rate, 1 - rate)
    )
    return Estimate(rate, min(interval.low, hits, rate), max(interval.high, 1 - misses, rate))


def effective_size(rate: float, least: float, variance: float, most: float) -> float:
    """p(1-p) over the cluster-robust `variance`, less for few clusters (Korn and Graubard, 1998).

    It is at `least` what the clusters are worth if each counts once (Kish's size).
    """
    if variance < 1e-15 or most <= least + 1e-9 or least <= 1:
        return least
    variance *= least / (least - 1) * (student(least - 1) / Z95) ** 2
    measured = max(least, min(rate * (1 - rate) / variance, most))
    # A few rare outcomes cannot show whether they come in clusters, so until there are more, assume so.
    rare = most * min(rate, 1 - rate)
    return (rare + _DOUBT) / (rare / measured + _DOUBT / least)


def difference(one: Estimate, other: Estimate) -> Estimate:
    """The difference between independent rates (Newcombe, 1998)."""
    if other.value is None or other.low is None or other.high is None:
        return other
    half = weighted_mean([(1, one), (1, Estimate(-other.value, -other.high, -other.low))])
    return half.scaled(2)


def weighted_mean(parts: Sequence[tuple[float, Estimate]]) -> Estimate:
    """The mean of independent estimates, whose distances to a bound add in quadrature (MOVER)."""
    total = sum(weight for weight, _ in parts)
    value = below = above = 0.0
    for weight, part in parts:
        if part.value is None or part.low is None or part.high is None:
            return part
        value += weight / total * part.value
        below += (weight / total * (part.value - part.low)) ** 2
        above += (weight / total * (part.high - part.value)) ** 2
    if not total:
        return wilson(0, 0)
    return Estimate(value, value - math.sqrt(below), value + math.sqrt(above))


def with_unseen(rate: Estimate, share: float) -> Estimate:
    """Widen a rate for a `share` of the whole that was not sampled or answered, and could be anything."""
    if rate.low is None or rate.high is None:
        return rate
    return replace(rate, low=rate.low * (1 - share), high=rate.high + (1 - rate.high) * share)


def is_beyond_chance(change: Estimate, level: float) -> bool:
    """Whether a difference would exclude 0 with its interval widened to this two-sided level."""
    if change.value is None or change.low is None or change.high is None:
        return False
    margin = change.value - change.low if change.value > 0 else change.high - change.value
    return abs(change.value) > margin * NormalDist().inv_cdf(1 - level / 2) / Z95
