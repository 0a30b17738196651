"""Prediction-powered inference with a tuned weight: PPI++ (Angelopoulos, Duchi and Zrnic, 2023)."""

from dataclasses import dataclass

import numpy as np

from keyvalidation.stats.estimate import Z95, Estimate, rate_on, student
from keyvalidation.stats.table import Codes, Floats, renumbered

LEAST_LABELS = 10


@dataclass(frozen=True)
class Corrected:
    """`labels_saved` is how many more labels alone would have given as narrow an interval."""

    people: Estimate
    corrected: Estimate
    labels_saved: int | None


def corrected_rate(
    judged: Floats,
    clusters: Codes,
    sample: Codes,
    labels: Floats,
    weights: Floats,
    mass: Floats | None = None,
) -> Corrected:
    """`judged` has a score from 0 to 1 for every row, and `mass` says how much each counts. People
    scored the rows at `sample`, which were drawn at random, and each stands for its weight."""
    if len(sample) < LEAST_LABELS:
        nothing = Estimate.undefined(f"it needs {LEAST_LABELS} labelled rows")
        return Corrected(nothing, nothing, None)
    weights, guesses = weights / weights.sum(), judged[sample]
    people, rows = float(weights @ labels), 1 / float(weights @ weights)
    own, theirs = labels - people, guesses - weights @ guesses
    spread = float(weights @ theirs**2)
    trust = float(np.clip(weights @ (own * theirs) / spread, 0, 1)) if spread > 1e-12 else 0.0

    def variance(residuals: Floats, fitted: int) -> float:
        """Return the variance, with half a row's doubt and Student's allowance for few rows."""
        degrees = max(rows - fitted, 1)
        pulls = weights * residuals
        together = np.bincount(clusters[sample], pulls)
        squares = float(max(pulls @ pulls, together @ together)) + 0.5 / rows**2
        return squares * rows / degrees * (student(degrees) / Z95) ** 2

    shares = np.full(len(judged), 1 / len(judged)) if mass is None else mass / mass.sum()
    overall = float(shares @ judged)
    pulls = np.bincount(renumbered(clusters), shares * (judged - overall))
    alone = variance(own, 1)
    helped = variance(own - trust * theirs, 2) + trust**2 * float(pulls @ pulls)
    by_people = _estimate(people, alone, rows)
    if not trust or len(sample) == np.count_nonzero(shares):
        return Corrected(by_people, by_people, 0)
    value = people + trust * float(overall - weights @ guesses)
    saved = max(round(len(sample) * (alone / helped - 1)), 0)
    return Corrected(by_people, _estimate(value, helped, rows), saved)


def _estimate(rate: float, variance: float, least: float) -> Estimate:
    rate = min(max(rate, 0.0), 1.0)
    return rate_on(rate, rate * (1 - rate) / variance if 0 < rate < 1 else least)
