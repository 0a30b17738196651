"""Raw agreement, Fleiss' kappa, Gwet's AC1 and Krippendorff's alpha, on a sparse table.

Small tables get their alpha from `krippendorff`. Property tests hold this code equal to that
package, to scikit-learn and to statsmodels.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from keyvalidation.errors import AnswerkeyError
from keyvalidation.stats.estimate import Estimate
from keyvalidation.stats.rates import agreement_rate
from keyvalidation.stats.resampling import Prior, intervals
from keyvalidation.stats.scales import Scale
from keyvalidation.stats.table import Codes, Floats

MAX_SCALED_VALUES = 2000


@dataclass(frozen=True)
class Tally:
    """`counts` says how often each value (a row) was given to each item (a column)."""

    counts: sparse.csc_array
    clusters: Codes
    distances: Floats | None  # None at the nominal level
    sizes: Floats
    matching: Floats  # the share of an item's pairs of labels that are equal
    apart: Floats  # the mean distance within those pairs

    @classmethod
    def of(cls, counts: sparse.csc_array, clusters: Codes, distances: Floats | None) -> "Tally":
        sizes = counts.sum(axis=0)
        pairs = sizes * (sizes - 1)
        matching = ((counts * counts).sum(axis=0) - sizes) / pairs
        apart = 1 - matching if distances is None else _distance_sums(counts, distances) / pairs
        return cls(counts, clusters, distances, sizes, matching, apart)

    def percent(self, partial_credit: bool) -> tuple[Estimate, float]:
        """Raw agreement, and the number of independent pairs of labels that it is worth."""
        agreeing = 1 - self.apart if partial_credit else self.matching
        return agreement_rate(agreeing, self.clusters, float((self.sizes - 1).sum()))

    def chance_corrected(self, categories: int, alpha: float | None) -> list[Estimate]:
        """Fleiss' kappa (1971), Gwet's AC1 (2008) and Krippendorff's alpha.

        In the first two each item counts once, whatever its number of labels, which allows gaps.
        `alpha` is the krippendorff package's value, where the table was small enough for it.
        """
        values, distances = self.counts.shape[0], self.distances

        def figures(sums: Floats) -> Floats:
            items, matching, disagreement = sums[:3]
            totals, shares = sums[3 : 3 + values], sums[3 + values :]
            chance = np.einsum("ij,ij->j", shares, shares) / items**2
            labels = totals.sum(axis=0)
            if distances is None:
                expected = labels**2 - np.einsum("ij,ij->j", totals, totals)
            else:
                expected = np.einsum("ij,ij->j", totals, distances @ totals)
            chances = (chance, (1 - chance) / (categories - 1))
            kappas = [(matching / items - each) / (1 - each) for each in chances]
            others = np.maximum(labels - 1, 0)  # a draw may weigh all the labels as less than one
            return np.array([*kappas, 1 - others * disagreement / expected])

        scalars = np.array([np.ones(len(self.sizes)), self.matching, self.apart * self.sizes])
        totals = self.counts.tocsr()
        shares = sparse.csr_array(
            (totals.data / self.sizes[totals.indices], totals.indices, totals.indptr), totals.shape
        )
        terms = [scalars, totals, shares]
        prior = Prior.over(values)
        own_scalars = [np.ones(len(prior.agrees)), prior.agrees, 2 * prior.apart(distances)]
        imaginary = np.vstack([*own_scalars, 2 * prior.shares, prior.shares])
        return intervals(terms, self.clusters, imaginary, prior.mass, figures, [None, None, alpha])


def _distance_sums(counts: sparse.csc_array, distances: Floats) -> Floats:
    """The sum of the distances over each item's ordered pairs of labels."""
    owner = np.repeat(np.arange(counts.shape[1]), np.diff(counts.indptr))
    value, times, sums = counts.indices, counts.data, np.zeros(counts.shape[1])
    for gap in range(1, np.diff(counts.indptr).max()):
        one = np.flatnonzero(owner[gap:] == owner[:-gap])
        each = times[one] * times[one + gap] * distances[value[one], value[one + gap]]
        sums += 2 * np.bincount(owner[one], each, len(sums))
    return sums


def distance_table(values: Sequence[str], totals: Floats, scale: Scale) -> Floats | None:
    """Squared differences between values, which stand in order on an ordered level."""
    if scale.level == "nominal":
        return None
    if len(values) > MAX_SCALED_VALUES:
        raise AnswerkeyError(
            f"There are {len(values):,} distinct labels, and the {scale.level} level takes at most "
            f"{MAX_SCALED_VALUES:,}. Round them, or use the nominal level.",
            code="too_large",
        )
    if scale.distance:
        return np.array([[scale.distance(one, other) for other in values] for one in values])
    if scale.level == "ordinal":
        places = np.cumsum(totals) - totals / 2
    else:
        places = np.array([scale.position(value) for value in values])
    gaps = np.subtract.outer(places, places)
    if scale.level == "ratio":
        sums = np.add.outer(places, places)
        gaps = np.divide(gaps, sums, out=np.zeros_like(gaps), where=sums != 0)
    squared: Floats = gaps**2
    return squared
