"""Precision, recall and F1 of one class, and their mean over classes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from keyvalidation.stats.estimate import Estimate, weighted_mean
from keyvalidation.stats.rates import mean_rate
from keyvalidation.stats.table import Codes, Floats

# F1 from n replies runs low by about 2J(1 - J) / (n (1 + J)^3). This is the largest n times that can be.
_MOST_BIAS = 0.1925


@dataclass(frozen=True)
class ClassOutcomes:
    """The replies in which a class is the key or the answer: their clusters, and which it is."""

    clusters: Codes
    is_key: Floats
    is_answer: Floats

    @property
    def hits(self) -> Floats:
        return self.is_key * self.is_answer

    def _rate(self, among: Floats, if_none: str) -> Estimate:
        if not (chosen := among > 0).any():
            return Estimate.undefined(if_none)
        return mean_rate(self.hits[chosen], self.clusters[chosen])

    def precision(self) -> Estimate:
        return self._rate(self.is_answer, "it was never the answer")

    def recall(self) -> Estimate:
        return self._rate(self.is_key, "no row has this key")

    def f1(self) -> Estimate:
        """F1 is 2J / (1 + J), where J is a plain rate: hits among all these replies, Jaccard's index."""
        rate = self._rate(np.ones(len(self.clusters)), "it was neither a key nor an answer")
        if rate.value is None or rate.low is None or rate.high is None:
            return rate
        value, low, high = (2 * each / (1 + each) for each in (rate.value, rate.low, rate.high))
        return Estimate(value, low, high)


def macro_f1(classes: Sequence[ClassOutcomes]) -> Estimate:
    """The mean over the classes that occur, as scikit-learn takes it.

    One error lowers two classes' F1, so their intervals are not independent. The combined interval
    is widened by how much the clusters' pulls on the classes go together. Each F1 also runs a little
    low, which no mean removes, so the upper end is raised by the most that this can come to.
    """
    occurring = [each for each in classes if len(each.clusters)]
    mean = weighted_mean([(1, each.f1()) for each in occurring])
    if mean.value is None or mean.low is None or mean.high is None:
        return mean
    size = max(int(each.clusters.max()) for each in occurring) + 1
    together, apart = np.zeros(size), 0.0
    for each in occurring:
        rate = each.hits.mean()
        residuals = (each.hits - rate) / (len(each.clusters) * (1 + rate) ** 2)
        pulls = np.bincount(each.clusters, residuals, size)
        together, apart = together + pulls, apart + float(pulls @ pulls)
    factor = math.sqrt(max(float(together @ together) / apart, 1)) if apart else 1
    bias = fmean(_MOST_BIAS / len(np.unique(each.clusters)) for each in occurring)
    low = max(mean.value - factor * (mean.value - mean.low), 0)
    high = min(mean.value + factor * (mean.high - mean.value) + bias, 1)
    return Estimate(mean.value, low, high)
