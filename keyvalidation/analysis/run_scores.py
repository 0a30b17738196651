"""A run's marks on a split's rows, and its score. Whatever shows or compares a score gets it here."""

from collections import Counter
from dataclasses import dataclass, field, replace
from math import hypot

import numpy as np

from keyvalidation.analysis.deciding.sample import DecidedSample, RowMarks
from keyvalidation.analysis.label_scores import LabelTally
from keyvalidation.stats.bounds import Bounds
from keyvalidation.stats.estimate import Estimate, wilson, with_unseen
from keyvalidation.stats.rates import mean_rate
from keyvalidation.stats.table import Codes, Floats, Mask


@dataclass
class RunScores:
    """The arrays count replies for each row. `wordings` is a checksum of its undecided ones."""

    groups: Codes
    asked: Floats
    hits: Floats
    grades: Floats
    undecided: Floats
    suspects: Floats  # other zeros, which a more lenient reading would pass
    wordings: Floats
    sample: DecidedSample | None = None
    sample_lacking: int = 0  # its replies that nobody has decided
    by_people: int = 0
    judged: int = 0  # verdicts that rest on a judge
    mentioned: int = 0  # credits for words found in prose, which nobody has checked
    fields: dict[str, list[int]] = field(default_factory=dict)  # right, and asked
    verdicts: Counter[str] = field(default_factory=Counter)
    traps: Counter[str] = field(default_factory=Counter)
    answered_instead: int = 0
    declined: int = 0
    labels: LabelTally = field(default_factory=LabelTally)
    blocked: Floats = field(init=False)  # zeros for prompts that the provider would not answer
    missing: Floats = field(init=False)  # replies that the run lacks, which are not among `asked`

    def __post_init__(self) -> None:
        self.blocked, self.missing = np.zeros((2, len(self.asked)))

    def as_scored(self, graded: bool = False) -> RowMarks:
        """Return the marks by the verdicts alone, whatever a sample says."""
        asked, own = np.maximum(self.asked, 1), self.grades if graded else self.hits
        return RowMarks(own / asked, np.minimum((own + self.undecided + self.blocked) / asked, 1))

    def marks(self, rows: Mask, mass: Floats, graded: bool = False) -> RowMarks:
        """Return the marks for a mean over `rows`, in which each row has its weight in `mass`."""
        if self.sample is None or graded or not rows.any():
            return self.as_scored(graded)
        marks = self.sample.applied_to(rows, mass, asked := np.maximum(self.asked, 1))
        return replace(marks, most=np.minimum(marks.most + self.blocked / asked, 1))

    def bounds(self, rows: Mask, weights: Floats | None = None, graded: bool = False) -> Bounds:
        """Return the score on these rows. A reply counts once, or shares its row's weight."""
        lacking = self._share_missing(rows, weights)
        rows = rows & (self.asked > 0)
        mass = self.asked if weights is None else weights
        marks = self.marks(rows, mass, graded)
        least = most = self._rate(marks, marks.least, rows, mass)
        if (marks.most != marks.least)[rows].any():
            most = self._rate(marks, marks.most, rows, mass)
        undecided = (most.value or 0) - (least.value or 0)
        least, most = (with_unseen(each, lacking) for each in (least, most))
        return Bounds(least, most, undecided)

    def _share_missing(self, rows: Mask, weights: Floats | None) -> float:
        due = self.asked + self.missing
        mass = (due if weights is None else weights)[rows & (due > 0)]
        shares = (self.missing / np.maximum(due, 1))[rows & (due > 0)]
        return float(np.average(shares, weights=mass)) if mass.sum() else 0.0

    def score(self, rows: Mask, weights: Floats | None = None, graded: bool = False) -> Estimate:
        return self.bounds(rows, weights, graded).estimate

    def _rate(self, marks: RowMarks, shares: Floats, rows: Mask, mass: Floats) -> Estimate:
        shares, mass, groups = shares[rows], mass[rows], self.groups[rows]
        if not marks.is_corrected:
            squares = (mass**2 / self.asked[rows]).sum()
            worth = float(mass.sum() ** 2 / squares) if len(mass) else None
            return mean_rate(shares, groups, mass, worth)
        value = min(float(np.average(shares, weights=mass)), 1)
        size = float(mass.sum() ** 2 / (np.bincount(groups, mass) ** 2).sum())  # Kish's
        of_rows = wilson(value * size, size)  # the rows are a sample too
        assert of_rows.low is not None and of_rows.high is not None
        low = value - hypot(marks.below, value - of_rows.low)
        high = value + hypot(marks.above, of_rows.high - value)
        return Estimate(value, max(low, 0), min(high, 1))
