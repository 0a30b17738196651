"""Logistic regression with normal priors: the most probable weights."""

import numpy as np
from scipy.special import expit

from keyvalidation.stats.table import Floats

_STEPS = 50


def fit_logistic(design: Floats, outcomes: Floats, means: Floats, spreads: Floats) -> Floats:
    """`means` and `spreads` are those of each weight's prior."""
    weights, precision = means.copy(), 1 / spreads**2
    for _ in range(_STEPS):
        chances = expit(design @ weights)
        curvature = (design.T * (chances * (1 - chances))) @ design + np.diag(precision)
        slope = design.T @ (outcomes - chances) - precision * (weights - means)
        step = np.linalg.solve(curvature, slope)
        size = float(np.abs(step).max())
        weights += step / max(size, 1)  # a full step of Newton's can overshoot
        if size < 1e-6:
            break
    return weights
