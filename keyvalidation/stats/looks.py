"""Testing again as a sample grows, without more false findings (Lan and DeMets, 1983)."""

from statistics import NormalDist

from keyvalidation.stats.estimate import ALPHA


def share_at(look: int) -> float:
    """Return the share of the error rate that a look at a sample may spend.

    Looks count from 1, and their shares add up to a half however many there are.
    """
    return 1 / (2 * look * (look + 1))


def share_after(looks: int) -> float:
    """Return the share that so many looks leave for the last test, which is on everything."""
    return 1 - looks / (2 * (looks + 1))


def quantile_for(share: float) -> float:
    """Return the standard errors that a difference needs, with this share of the error rate."""
    return NormalDist().inv_cdf(1 - ALPHA * share / 2)
