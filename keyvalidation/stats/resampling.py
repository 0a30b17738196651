"""Intervals by the Bayesian bootstrap (Rubin 1981), for figures that are functions of sums over items."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
from scipy import sparse

from keyvalidation.stats.estimate import Estimate, student
from keyvalidation.stats.table import Codes, Floats, renumbered

Terms = Sequence[Floats | sparse.sparray]

RESAMPLES = 2000
_CELLS_AT_ONCE = 500_000
_MOST_UNITS = 500
_MOST_PRIOR_VALUES = 20


@dataclass(frozen=True)
class Prior:
    """Imaginary items, without which a small sample with high agreement gets far too narrow an interval.

    On some, two annotators agree. On the last two they differ: by a step, and by any amount.
    `shares` has a column for each, which spreads its labels over the values. `mass` has a row for
    each bound, and leans away from it: what a small sample has missed could lie on either side.
    """

    shares: Floats
    agrees: Floats
    mass: Floats

    @classmethod
    def over(cls, values: int) -> "Prior":
        even = np.full((values, 1), 1 / values)
        agreeing = np.eye(values) if values <= _MOST_PRIOR_VALUES else even
        each = np.full(agreeing.shape[1], 1 / agreeing.shape[1])
        return cls(
            np.hstack([agreeing, even, even]),
            np.append(np.ones(len(each)), [0, 0]),
            np.array([np.append(each / 2, [0, 1]), np.append(each, [0.5, 0])]),
        )

    def apart(self, distances: Floats | None) -> Floats:
        """The distance between each imaginary item's two labels."""
        found = 1 - self.agrees
        if distances is not None:
            pairs = distances.size - len(distances)
            found[-2:] = np.diagonal(distances, 1).mean(), distances.sum() / pairs
        return found


def intervals(
    terms: Terms,
    clusters: Codes,
    imaginary: Floats,
    mass: Floats,
    figures: Callable[[Floats], Floats],
    known: Sequence[float | None],
) -> list[Estimate]:
    """`terms`, one below the other, and `imaginary` have a row for each sum, and a column for each item.

    `figures` maps sums (sums × draws) to values (figures × draws). The seed is fixed, so a report
    never changes by itself. `known` has each figure's value, or None where no library could give it.
    """
    generator = np.random.default_rng(0)
    clusters = renumbered(clusters)
    units, counts = _units(terms, clusters, generator)
    step = max(1, _CELLS_AT_ONCE // max(units.shape))
    if units.nnz * 10 > units.shape[0] * units.shape[1]:
        units = units.toarray()
    draws = []
    with np.errstate(divide="ignore", invalid="ignore"):
        values: list[Any] = list(known)
        if None in known:
            own = figures((units @ counts)[:, None])[:, 0]
            values = [own[place] if each is None else each for place, each in enumerate(known)]
        for done in range(0, RESAMPLES, step):
            size = min(step, RESAMPLES - done)
            real = units @ _weights(counts, size, generator)
            imagined = (imaginary @ _weights(each, size, generator) for each in mass)
            draws.append([figures(real + each) for each in imagined])
    tail = _tail(int(clusters.max()) + 1, len(clusters))
    lower, upper = np.concatenate(draws, axis=2)
    lows, highs = np.nanquantile(lower, tail, axis=1), np.nanquantile(upper, 1 - tail, axis=1)
    # The prior keeps draws off 0 and 1, so an interval is stretched to hold an extreme value.
    return [
        Estimate(float(value), float(min(low, value)), float(max(high, value)))
        for value, low, high in zip(values, lows, highs, strict=True)
    ]


def _weights(mass: Floats, draws: int, generator: np.random.Generator) -> Floats:
    """Gamma weights are Dirichlet weights up to a factor."""
    if (mass == 1).all():
        return generator.standard_exponential((len(mass), draws))
    return generator.standard_gamma(mass[:, None], (len(mass), draws))


def _units(
    terms: Terms, owner: Codes, generator: np.random.Generator
) -> tuple[sparse.csr_array, Floats]:
    """What is resampled: the distinct clusters with their counts, in an order of their own.

    Where there are too many, they are dealt at random into larger clusters, which are as
    independent as they were. So the time to resample does not grow with the table.
    """
    mixer = np.random.default_rng(1)
    marks = np.bincount(owner, sum(mixer.random(each.shape[0]) @ each for each in terms)).round(8)
    _, first, counts = np.unique(marks, return_index=True, return_counts=True)
    if len(first) <= _MOST_UNITS:
        unit = np.full(len(marks), -1)
        unit[first] = np.arange(len(first))
        return _summed(terms, unit[owner]), counts.astype(float)
    pool = np.empty(len(marks), dtype=np.int64)
    pool[np.argsort(marks)] = generator.permutation(len(marks)) % _MOST_UNITS
    return _summed(terms, pool[owner]), np.ones(_MOST_UNITS)


def _summed(terms: Terms, unit: Codes) -> sparse.csr_array:
    """An item whose `unit` is -1 is left out."""
    items = np.flatnonzero(unit >= 0)
    shape = (len(unit), unit.max() + 1)
    members = sparse.csr_array((np.ones(len(items)), (items, unit[items])), shape)
    return sparse.vstack([sparse.csr_array(each @ members) for each in terms], format="csr")


def _tail(clusters: int, items: int) -> float:
    """Few clusters show too little spread: Hesterberg's expanded percentiles (2015) make up for it."""
    if clusters == items:
        return 0.025
    spread = ((clusters + 1) / max(clusters - 1, 1)) ** 0.5
    return NormalDist().cdf(-spread * student(clusters - 1))
