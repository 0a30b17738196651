"""Comparing two models on the same rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from keyvalidation.stats.estimate import ALPHA, Z95, Estimate, student
from keyvalidation.stats.table import Codes, Floats

_STEPS = 120  # the sizes of clusters' differences are rounded to this many, to count their sums
_MOST_EXACT = 1000


@dataclass(frozen=True)
class Paired:
    """`discordance` is the share of rows that differ, or its equal for clusters and grades."""

    rows: int
    difference: Estimate
    p: float
    test: str
    discordance: float


def paired_test(differences: Floats, clusters: Codes) -> Paired:
    """`differences` has one model's score less the other's, from -1 to 1, for each row."""
    rows = len(differences)
    if not rows:
        return Paired(0, Estimate.undefined("they share no scored row"), 1, "none", 0)
    sizes = np.bincount(clusters)
    sums, sizes = np.bincount(clusters, differences)[sizes > 0].astype(float), sizes[sizes > 0]
    is_plain = len(sums) == rows and bool(np.isin(differences, (-1, 0, 1)).all())
    p, value = sign_flip_p(sums), float(differences.mean())
    # Bonett and Price (2012): one imaginary row for each model keeps a small sample honest.
    extra = float(np.abs(differences).max()) or 1.0
    centre = sums.sum() / (rows + 2)
    residuals, quantile = sums - centre * sizes, Z95
    if not is_plain:
        quantile = student(rows**2 / (sizes**2).sum() - 1)  # Kish's number of clusters
    if not is_plain and len(sums) > 1:
        # A large cluster pulls the mean towards itself. The jackknife undoes that (Bell and McCaffrey, 2002).
        residuals *= math.sqrt(1 - 1 / len(sums)) / (1 - sizes / rows)
    squares = (residuals**2).sum()
    half = quantile * math.sqrt(squares + 2 * (extra**2 + centre**2)) / (rows + 2)
    held = (value, 0.0) if p >= ALPHA else (value,)  # it never excludes what the test allows
    low, high = max(min(centre - half, *held), -1), min(max(centre + half, *held), 1)
    interval = Estimate(value, float(low), float(high))
    test = "exact McNemar" if is_plain else "sign-flip by cluster"
    return Paired(rows, interval, p, test, float((sums**2).sum() / rows))


def sign_flip_p(sums: Floats) -> float:
    """Two-sided. If the models are equal, each cluster's difference is as likely to have either sign.

    With one right-or-wrong row in each cluster, this is McNemar's exact test (1947).
    """
    sums = sums[np.abs(sums) > 1e-12]
    if not len(sums):
        return 1.0
    steps = np.rint(sums / np.abs(sums).max() * _STEPS).astype(int)
    sizes, counts = np.unique(np.abs(steps), return_counts=True)
    if len(sizes) == 1:
        from scipy.special import bdtr

        return min(1.0, 2 * float(bdtr(min((sums > 0).sum(), (sums < 0).sum()), len(sums), 0.5)))
    if len(sums) > _MOST_EXACT:
        return math.erfc(abs(sums.sum()) / math.sqrt(2 * (sums**2).sum()))
    smaller = min(steps[steps > 0].sum(), -steps[steps < 0].sum())
    chances = np.zeros(smaller + 1)  # of each total up to that on one side
    chances[0] = 1
    for size in np.repeat(sizes, counts)[(counts[0] if sizes[0] == 0 else 0) :]:
        chances[size:] += chances[:-size].copy()
        chances /= 2
    return min(1.0, 2 * float(chances.sum()))


def holm(ps: Sequence[float]) -> list[float]:
    """Holm's adjustment (1979), which bounds the chance of any false alarm in a family."""
    adjusted, highest = [1.0] * len(ps), 0.0
    for place, index in enumerate(sorted(range(len(ps)), key=ps.__getitem__)):
        adjusted[index] = highest = min(1.0, max(highest, ps[index] * (len(ps) - place)))
    return adjusted
