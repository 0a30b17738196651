"""How many rows a difference needs, and what difference some rows can show. All two-sided."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist

from keyvalidation.stats.estimate import ALPHA

# What is assumed where nothing is known of the models yet.
USUAL_BASELINE = 0.75
USUAL_DISCORDANCE = 0.2


@dataclass(frozen=True)
class Design:
    alpha: float = ALPHA
    power: float = 0.8

    def _rows(self, difference: float, if_equal: float, if_not: float) -> float:
        """The rows needed, from the variance of one row's difference under each hypothesis."""
        quantile = NormalDist().inv_cdf
        spread = quantile(1 - self.alpha / 2) * math.sqrt(if_equal)
        spread += quantile(self.power) * math.sqrt(max(if_not, 0))
        return (spread / difference) ** 2

    def unpaired(self, baseline: float, difference: float) -> float:
        """Rows for each model (Fleiss, Levin and Paik 2003, without a continuity correction)."""
        other, mean = baseline + difference, baseline + difference / 2
        variance = baseline * (1 - baseline) + other * (1 - other)
        return self._rows(difference, 2 * mean * (1 - mean), variance)

    def paired(self, discordance: float, difference: float) -> float:
        """Connor (1987). Models cannot differ by more than the share of rows on which they do."""
        discordance = max(discordance, abs(difference))
        return self._rows(difference, discordance, discordance - difference**2)

    def win_rate(self, ties: float, difference: float) -> float:
        """Pairs to tell a win rate of a half plus `difference` from a half. A tie is half a win."""
        return self.paired(1 - ties, 2 * difference)


def detectable(rows_for: Callable[[float], float], rows: float, most: float) -> float | None:
    """The smallest difference, up to `most`, for which `rows` are enough."""
    if most <= 0 or rows_for(most) > rows:
        return None
    low, high = 0.0, most
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (low, middle) if rows_for(middle) <= rows else (middle, high)
    return high


def detectable_paired(rows: float, discordance: float, alpha: float = ALPHA) -> float | None:
    """Return the smallest gap that a paired test on this many rows can detect, if any."""
    return detectable(lambda gap: Design(alpha).paired(discordance, gap), rows, 1)


def detectable_unpaired(rows: float, baseline: float) -> float | None:
    """Return the smallest gain over `baseline` that this many unpaired rows can detect, if any."""
    return detectable(lambda gap: Design().unpaired(baseline, gap), rows, 1 - baseline)
