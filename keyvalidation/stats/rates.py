"""A rate over clusters, from arrays."""

from collections.abc import Sequence

import numpy as np

from keyvalidation.stats.estimate import Estimate, clustered_rate, effective_size, rate_on
from keyvalidation.stats.table import Codes, Floats, coded, renumbered


def mean_rate(
    scores: Floats, clusters: Codes, weights: Floats | None = None, most: float | None = None
) -> Estimate:
    """`scores` run from 0 to 1. See `clustered_rate`."""
    owner = renumbered(clusters)
    weights = np.ones(len(scores)) if weights is None else weights
    sums = np.bincount(owner, weights * scores).tolist(), np.bincount(owner, weights).tolist()
    return clustered_rate(list(zip(*sums, strict=True)), most)


def weighted_rate(scores: Floats, clusters: Codes, weights: Floats) -> Estimate:
    """Rows with these weights are worth at most Kish's number (1965) of equal ones."""
    worth = float(weights.sum() ** 2 / (weights**2).sum()) if len(weights) else None
    return mean_rate(scores, clusters, weights, worth)


def grouped_rate(outcomes: Sequence[tuple[str, bool]]) -> Estimate:
    """The share of outcomes that are true. Each comes with the name of its cluster."""
    scores = np.array([is_true for _, is_true in outcomes], dtype=float)
    return mean_rate(scores, coded(group for group, _ in outcomes))


def agreement_rate(agreeing: Floats, clusters: Codes, most: float) -> tuple[Estimate, float]:
    """The rate, and the independent pairs of labels that it is worth, which are at `most` that many."""
    owner, share = renumbered(clusters), float(agreeing.mean())
    sizes = np.bincount(owner) / len(owner)
    residuals = np.bincount(owner, agreeing - share) / len(owner)
    worth = effective_size(share, 1 / float(sizes @ sizes), float(residuals @ residuals), most)
    return rate_on(share, worth), worth
