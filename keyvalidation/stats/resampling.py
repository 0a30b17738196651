"""Intervals by the Bayesian bootstrap (Rubin 1981), for figures that are functions of sums over items."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from keyvalidation.stats.estimate import Estimate, student
from keyvalidation.stats.table import Codes

Floats = NDArray[np.float64]

RESAMPLES = 2000
_CELLS_AT_ONCE = 2_000_000
_MOST_UNITS = 1000
_MOST_PRIOR_VALUES = 20


@dataclass(frozen=True)
class Prior:
    """Imaginary items: one on which two annotators agree, and one on which they do not.

    Without them, a small sample with high agreement gets an interval that is far too narrow.
    `shares` has a column for each imaginary item, which spreads its labels over the values.
    With two values this is a mass of 0.5 in each cell of the table.
    """

    shares: Floats
    agrees: Floats
    mass: Floats

    @classmethod
    def over(cls, values: int) -> "Prior":
        even = np.full((values, 1), 1 / values)
        agreeing = np.eye(values) if values <= _MOST_PRIOR_VALUES else even
        count = agreeing.shape[1]
        return cls(
            np.hstack([agreeing, even]),
            np.append(np.ones(count), 0),
            np.append(np.full(count, 1 / count), 1),
        )

    def apart(self, distances: Floats | None) -> Floats:
        """The distance between each imaginary item's labels: that of neighbouring values."""
        step = 1 if distances is None else np.diagonal(distances, 1).mean()
        return (1 - self.agrees) * step


def intervals(
    terms: sparse.sparray,
    clusters: Codes,
    imaginary: Floats,
    mass: Floats,
    figures: Callable[[Floats], Floats],
) -> list[Estimate]:
    """`terms` and `imaginary` have a row for each sum, and a column for each item.

    `figures` maps sums (sums × draws) to values (figures × draws). The seed is fixed, so a report
    never changes by itself.
    """
    generator = np.random.default_rng(0)
    units, counts = _units(terms, clusters, generator)
    step = max(1, _CELLS_AT_ONCE // max(units.shape))
    if units.nnz * 10 > units.shape[0] * units.shape[1]:
        units = units.toarray()
    draws = []
    with np.errstate(divide="ignore", invalid="ignore"):
        values = figures(np.asarray(terms.sum(axis=1)).reshape(-1, 1))[:, 0]
        for done in range(0, RESAMPLES, step):
            size = min(step, RESAMPLES - done)
            real, prior = (_weights(each, size, generator) for each in (counts, mass))
            draws.append(figures(units @ real + imaginary @ prior))
    tail = _tail(len(np.unique(clusters)), len(clusters))
    lows, highs = np.nanquantile(np.hstack(draws), [tail, 1 - tail], axis=1)
    return [holding(*each) for each in zip(values, lows, highs, strict=True)]


def holding(value: float, low: float | None, high: float | None) -> Estimate:
    """The prior keeps draws off 0 and 1, so the interval is stretched to hold an extreme value."""
    assert low is not None and high is not None
    return Estimate(float(value), float(min(low, value)), float(max(high, value)))


def _weights(mass: Floats, draws: int, generator: np.random.Generator) -> Floats:
    """Gamma weights are Dirichlet weights up to a factor."""
    if (mass == 1).all():
        return generator.standard_exponential((len(mass), draws))
    return generator.standard_gamma(mass[:, None], (len(mass), draws))


def _units(
    terms: sparse.sparray, clusters: Codes, generator: np.random.Generator
) -> tuple[sparse.csc_array, Floats]:
    """What is resampled: the distinct clusters with their counts, in an order of their own.

    Where there are too many, they are dealt at random into larger clusters, which are as
    independent as they were. So the time to resample does not grow with the table.
    """
    _, owner = np.unique(clusters, return_inverse=True)
    marks = np.bincount(owner, np.random.default_rng(1).random(terms.shape[0]) @ terms).round(8)
    _, first, counts = np.unique(marks, return_index=True, return_counts=True)
    if len(first) <= _MOST_UNITS:
        return _summed(terms, owner)[:, first], counts.astype(float)
    pool = np.empty(len(marks), dtype=np.int64)
    pool[np.argsort(marks)] = generator.permutation(len(marks)) % _MOST_UNITS
    return _summed(terms, pool[owner]), np.ones(_MOST_UNITS)


def _summed(terms: sparse.sparray, owner: Codes) -> sparse.csc_array:
    places = np.arange(len(owner))
    return sparse.csc_array(terms @ sparse.csr_array((np.ones(len(owner)), (places, owner))))


def _tail(clusters: int, items: int) -> float:
    """Few clusters show too little spread: Hesterberg's expanded percentiles (2015) make up for it."""
    if clusters == items:
        return 0.025
    spread = ((clusters + 1) / max(clusters - 1, 1)) ** 0.5
    return NormalDist().cdf(-spread * student(clusters - 1))
