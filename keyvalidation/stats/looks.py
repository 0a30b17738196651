"""Testing again as a sample grows, without more false findings."""

from statistics import NormalDist

from keyvalidation.stats.estimate import ALPHA


def share_of_alpha(look: int) -> float:
    """Return the share of the error rate that this look may spend (Lan and DeMets, 1983).

    Looks count from 1, and their shares add up to a half however many there are. Look 0 is a test
    that is made only once.
    """
    return 1 / (2 * look * (look + 1)) if look else 1


def quantile_at(look: int) -> float:
    """Return the standard errors that a difference needs at this look."""
    return NormalDist().inv_cdf(1 - ALPHA * share_of_alpha(look) / 2)
