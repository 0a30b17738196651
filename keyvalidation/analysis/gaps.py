"""One run less another on the same rows. The board's ranks, `compare` and the trend all use this."""

from dataclasses import dataclass, replace
from math import hypot, sqrt
from statistics import NormalDist

import numpy as np

from keyvalidation.analysis.deciding.sample import RowMarks
from keyvalidation.analysis.run_scores import RunScores
from keyvalidation.stats.bounds import MOST_DOUBT, spanning
from keyvalidation.stats.estimate import ALPHA, Z95, Estimate
from keyvalidation.stats.looks import share_after, share_at
from keyvalidation.stats.misclassification import margin_at, net_shares, widened
from keyvalidation.stats.paired import Paired, paired_test
from keyvalidation.stats.table import Codes, Floats, Mask

_TINY = 1e-12
_MOST_DOUBT = MOST_DOUBT * sqrt(2)  # in a difference, which has two scores' doubts


@dataclass(frozen=True)
class RowChanges:
    """The rows that the first run wins and loses however replies are decided, and the others that
    undecided replies could tip."""

    won: Mask
    lost: Mask
    open: Mask


@dataclass(frozen=True)
class Gap:
    """`p` holds however the undecided replies are decided, and `firm_p` even if suspect zeros are right.

    `p_if_worse` and `p_if_better` are the strongest evidence that deciding them could give each way.
    """

    rows: int
    test: str
    discordance: float
    difference: Estimate
    is_corrected: bool
    p: float
    firm_p: float
    p_if_worse: float
    p_if_better: float
    least: float  # the difference with every open reply going against the first run
    is_open: bool  # some row's difference is not known
    changes: RowChanges
    of_rows: float = 0  # about the margin that a corrected gap would have with every reply checked

    @property
    def is_behind(self) -> bool:
        """Whether the first run is the worse, where the gap is significant."""
        return self.least < 0

    @property
    def doubt(self) -> float:
        """The part of a corrected gap's margin that checking every reply would remove."""
        margin = ((self.difference.high or 0) - (self.difference.low or 0)) / 2
        return sqrt(max(margin**2 - self.of_rows**2, 0))

    @property
    def best_p(self) -> float:
        return min(self.p_if_worse, self.p_if_better)


def gap_between(one: RunScores, other: RunScores, rows: Mask, graded: bool = False) -> Gap:
    """Test the difference between two runs, on those of the rows that both answered."""
    rows = rows & (one.asked > 0) & (other.asked > 0)
    first, second = (each.marks(rows, np.ones(len(rows)), graded) for each in (one, other))
    if (_alike(one, other) & (one.hits == other.hits))[rows].all():
        # Two samples would add only noise.
        first, second = one.as_scored(graded), other.as_scored(graded)
    is_corrected = first.is_corrected or second.is_corrected

    def test(differences: Floats) -> Paired:
        found = paired_test(differences[rows], one.groups[rows])
        found = _corrected(found, first, second) if is_corrected else found
        return _spending(found, _share_of_alpha(one, other))

    as_scored = first.least - second.least
    least, most = _ends(first, second, np.zeros_like(rows) if is_corrected else _alike(one, other))
    middle = low = high = test(as_scored)
    if (least != most)[rows].any():
        low, high = test(least), test(most)
    lowest, highest = low, high
    doubts = [_suspects(one, first), _suspects(other, second)]
    if any(each[rows].any() for each in doubts):
        lowest, highest = test(least - doubts[1]), test(most + doubts[0])
    difference = middle.difference
    if low is not high:
        share = max(float(each[rows].mean()) for each in (as_scored - least, most - as_scored))
        difference = spanning(difference.value, low.difference.low, high.difference.high, share)
    gap = Gap(
        rows=middle.rows,
        test=middle.test,
        discordance=middle.discordance,
        difference=difference,
        is_corrected=is_corrected,
        p=_firm_p(low, high),
        firm_p=_firm_p(lowest, highest),
        p_if_worse=lowest.p if _value(lowest) < 0 else 1,
        p_if_better=highest.p if _value(highest) > 0 else 1,
        least=_value(lowest),
        is_open=lowest is not highest,
        changes=row_changes(one, other, rows, graded),
    )
    if not (is_corrected and one.checks and other.checks):
        return gap
    of_rows = _margin_of_rows(first, second, rows, one.groups)
    is_waiting = one.checks.is_under_way or other.checks.is_under_way
    return _awaiting_checks(replace(gap, of_rows=of_rows), is_waiting)


def _margin_of_rows(first: RowMarks, second: RowMarks, rows: Mask, groups: Codes) -> float:
    """Marks that a judge's errors correct are not replies' verdicts, so then only their means count."""
    if first.judged or second.judged:
        size = rows.sum() ** 2 / (np.bincount(groups[rows]) ** 2).sum()
        means = (min(max(float(each.least[rows].mean()), 0), 1) for each in (first, second))
        return Z95 * sqrt(sum(each * (1 - each) for each in means) / size)
    differences = (first.least - second.least)[rows]
    sums = np.bincount(groups[rows], differences - differences.mean()) / rows.sum()
    return Z95 * sqrt(sums @ sums + first.scatter + second.scatter)


def _awaiting_checks(gap: Gap, is_waiting: bool) -> Gap:
    """Leave a gap open while people check a first sample, or if its correction says too little."""
    low, high = gap.difference.low or 0, gap.difference.high or 0
    if gap.doubt > _MOST_DOUBT and gap.firm_p >= ALPHA:
        gap = replace(gap, is_open=True, p_if_worse=float(low >= 0), p_if_better=float(high <= 0))
    return replace(gap, is_open=True, firm_p=1) if is_waiting else gap


def row_changes(one: RunScores, other: RunScores, rows: Mask, graded: bool = False) -> RowChanges:
    rows = rows & (one.asked > 0) & (other.asked > 0)
    least, most = _ends(one.as_scored(graded), other.as_scored(graded), _alike(one, other))
    won, lost = rows & (least > _TINY), rows & (most < -_TINY)
    return RowChanges(won, lost, rows & (least != most) & ~won & ~lost)


def _alike(one: RunScores, other: RunScores) -> Mask:
    """The rows on which the undecided replies are the same, and so will get the same verdicts."""
    alike: Mask = (one.wordings == other.wordings) & (one.asked == other.asked)
    alike &= one.blocked == other.blocked
    return alike


def _ends(first: RowMarks, second: RowMarks, alike: Mask) -> tuple[Floats, Floats]:
    as_scored = first.least - second.least
    least, most = first.least - second.most, first.most - second.least
    return np.where(alike, as_scored, least), np.where(alike, as_scored, most)


def _suspects(scores: RunScores, marks: RowMarks) -> Floats:
    """Return each row's share of suspect zeros, unless a sample has allowed for them."""
    return scores.suspects / np.maximum(scores.asked, 1) * (not marks.is_corrected)


def _value(test: Paired) -> float:
    return test.difference.value or 0


def _firm_p(low: Paired, high: Paired) -> float:
    return low.p if low is high or _value(low) > 0 else high.p if _value(high) < 0 else 1


def _share_of_alpha(one: RunScores, other: RunScores) -> float:
    """Either run's sample can be the one to grow, and each time that is another look."""
    whole = [
        each.checks.looks for each in (one, other) if each.checks and not each.checks.unchecked
    ]
    sampled = [each.sample.look for each in (one, other) if each.checks and each.sample]
    if sampled:
        return share_at(sum(whole) + sum(sampled) - len(sampled) + 1)
    return share_after(sum(whole))


def _spending(test: Paired, share: float) -> Paired:
    """Hold a test to its share of the error rate. Its interval never excludes what it allows."""
    found, p = test.difference, min(test.p / share, 1)
    if share < 1 and p >= ALPHA and found.low is not None and found.high is not None:
        found = replace(found, low=min(found.low, 0), high=max(found.high, 0))
    return replace(test, difference=found, p=p)


def _corrected(test: Paired, first: RowMarks, second: RowMarks) -> Paired:
    """The margins of the rows, of each run's sample and of a judge's errors add in quadrature (MOVER)."""
    value, low, high = test.difference.value, test.difference.low, test.difference.high
    if value is None or low is None or high is None:
        return test
    scatter = Z95 * sqrt(first.scatter + second.scatter)
    below = hypot(value - low, scatter, first.below, second.above)
    above = hypot(high - value, scatter, first.above, second.below)
    shares = net_shares(first.judged, second.judged)
    margin = margin_at(-value, below if value > 0 else above, shares)
    p = 2 * NormalDist().cdf(-Z95 * abs(value) / max(margin, _TINY))
    below, above = widened(below, above, shares)
    interval = Estimate(value, max(value - below, -1), min(value + above, 1))
    return replace(test, difference=interval, p=p, test="paired, on corrected scores")
