"""The interval of a score that lacks some of its replies."""

from dataclasses import replace

from keyvalidation.stats.estimate import Estimate


def allowing_for_missing(rate: Estimate, share: float) -> Estimate:
    """Widen the interval for a share of missing replies, which could all be wrong or all be right."""
    if not share or rate.low is None or rate.high is None:
        return rate
    return replace(rate, low=rate.low * (1 - share), high=rate.high * (1 - share) + share)
