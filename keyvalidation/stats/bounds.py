"""A score with undecided replies: it lies between all of them being wrong and all being right."""

from collections.abc import Sequence
from dataclasses import dataclass

from keyvalidation.stats.estimate import Estimate, clustered_rate, difference

MOST_UNDECIDED = 0.05
MOST_DOUBT = (
    0.1  # the margin that a judge or a sample may add to a score that a gate takes by its value
)


def is_only_a_range(undecided_share: float) -> bool:
    return undecided_share > MOST_UNDECIDED + 1e-12


def spanning(value: float | None, low: float | None, high: float | None, share: float) -> Estimate:
    """The figure, without its value if the `share` of undecided replies is too large for one."""
    if is_only_a_range(share):
        return Estimate(
            None, low, high, f"over {MOST_UNDECIDED:.0%} of the replies are undecided or blocked"
        )
    return Estimate(value, low, high)


@dataclass(frozen=True)
class Bounds:
    """`least` counts the undecided replies as wrong and `most` as right. `undecided` is their share."""

    least: Estimate
    most: Estimate
    undecided: float = 0
    doubt: float = 0  # the part of the margin below that checking every reply would remove

    @classmethod
    def of_groups(cls, groups: Sequence[tuple[int, int, int]]) -> "Bounds":
        """Each group of rows has its counts of right, of undecided and of all replies."""
        least = clustered_rate([(right, size) for right, _, size in groups])
        most = clustered_rate([(right + undecided, size) for right, undecided, size in groups])
        return cls(least, most, (most.value or 0) - (least.value or 0))

    @property
    def estimate(self) -> Estimate:
        if self.least.value is None or not self.undecided:
            return self.least
        return spanning(self.least.value, self.least.low, self.most.high, self.undecided)

    @property
    def floor(self) -> float:
        return self.least.value or 0

    @property
    def assured(self) -> float:
        """What a gate counts. A correction that leaves too much doubt counts by its low end."""
        return (self.least.low or 0) if self.doubt > MOST_DOUBT else self.floor

    @property
    def ceiling(self) -> float:
        return self.most.value or 0

    def less(self, other: "Bounds") -> Estimate:
        """The difference from a score on other rows."""
        if (as_scored := difference(self.least, other.least)).value is None:
            return as_scored
        low, high = difference(self.least, other.most).low, difference(self.most, other.least).high
        return spanning(as_scored.value, low, high, max(self.undecided, other.undecided))
