"""A rate over clusters, from arrays."""

import numpy as np

from keyvalidation.stats.estimate import Estimate, clustered_rate
from keyvalidation.stats.table import Codes, Floats, renumbered


def mean_rate(
    scores: Floats, clusters: Codes, weights: Floats | None = None, most: float | None = None
) -> Estimate:
    """`scores` run from 0 to 1. See `clustered_rate`."""
    owner = renumbered(clusters)
    weights = np.ones(len(scores)) if weights is None else weights
    sums = np.bincount(owner, weights * scores).tolist(), np.bincount(owner, weights).tolist()
    return clustered_rate(list(zip(*sums, strict=True)), most)
