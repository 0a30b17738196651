"""A run's marks on a split's rows, and its score. Whatever shows or compares a score gets it here."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from math import hypot, sqrt
from operator import attrgetter
from typing import Any

import numpy as np

from keyvalidation.analysis.deciding.sample import DecidedSample, Mark, RowMarks
from keyvalidation.analysis.label_scores import LabelTally
from keyvalidation.stats.bounds import Bounds, is_only_a_range
from keyvalidation.stats.detection import ErrorRates
from keyvalidation.stats.estimate import Estimate, wilson, with_unseen
from keyvalidation.stats.misclassification import (
    JudgedShare,
    lead_of,
    miss_rate,
    sound_replies,
    widened,
)
from keyvalidation.stats.rates import mean_rate
from keyvalidation.stats.table import Codes, Floats, Mask
from keyvalidation.store.tables import Pool

_COUNTED = attrgetter("verdict", "grade", "by_people", "undecided", "judged", "pool")


@dataclass(frozen=True)
class JudgeAllowance:
    """A judge's measured errors, and for each row the counts of replies that it judged.

    People may have picked the replies that they decided, so those only set limits to the estimate.
    """

    errors: ErrorRates
    judged: Floats
    passed: Floats
    hits: Floats  # as their verdicts stand
    known_right: Floats
    known_wrong: Floats

    def applied_to(self, marks: RowMarks, shares: Floats, asked: Floats) -> RowMarks:
        """Correct the marks. `shares` has the part of the mean that one reply to each row makes up."""
        if not (judged := float(shares @ self.judged)):
            return marks
        sound = sound_replies(self.errors, self.judged, self.passed)
        least, most = float(shares @ self.known_right), judged - float(shares @ self.known_wrong)
        estimated = float(shares @ sound)
        possible = min(max(estimated, least), most)
        change = (sound + (possible - estimated) * self.judged / judged - self.hits) / asked
        # An impossible estimate shows that the errors differ here, and by how much.
        excess = max(estimated - possible, 0), max(possible - estimated, 0)
        share = JudgedShare(self.errors, judged, possible)
        return RowMarks(marks.least + change, marks.most + change, True, *excess, judged=share)

    def is_refuted(self, groups: Codes) -> bool:
        """Whether no possible score would give the judge's pass rate, with these errors."""
        rows, total, lead = self.judged > 0, self.judged.sum(), lead_of(self.errors)
        raw = mean_rate(self.passed[rows] / self.judged[rows], groups[rows], self.judged[rows])
        value = float(sound_replies(self.errors, self.judged, self.passed).sum() / total)
        margins = (each / lead for each in _margins(raw))
        below, above = widened(next(margins), next(margins), [JudgedShare(self.errors, 1, value)])
        least, most = self.known_right.sum() / total, 1 - self.known_wrong.sum() / total
        return bool(value - below > most or value + above < least)


def _margins(rate: Estimate) -> tuple[float, float]:
    value = rate.value or 0
    return value - (rate.low or 0), (rate.high or 0) - value


@dataclass(frozen=True)
class Checks:
    """How far people have come in checking a run's replies against a set's criteria."""

    checkable: int
    unchecked: int  # of those
    drawn: int
    looks: int  # the sizes that have been planned for its sample, short of every reply
    is_under_way: bool  # they have begun its first sample, and not finished it


@dataclass
class RunScores:
    """The arrays count replies for each row. `wordings` is a checksum of its unsettled ones."""

    groups: Codes
    asked: Floats
    hits: Floats
    grades: Floats
    undecided: Floats
    suspects: Floats  # other zeros, which a more lenient reading would pass
    wordings: Floats
    sample: DecidedSample | None = None
    sample_lacking: int = 0  # its replies that nobody has decided
    allowance: JudgeAllowance | None = None  # until there is a sample
    sets_judge_aside: bool = False  # the replies that only it decided are among the undecided
    distrust: str | None = None  # a `Distrust`, if that is why
    checks: Checks | None = None  # on a set with criteria
    criteria: dict[str, "RunScores"] = field(default_factory=dict)
    by_people: int = 0
    judged: int = 0  # verdicts that rest on a judge
    mentioned: int = 0  # credits for words found in prose, which nobody has checked
    fields: dict[str, list[int]] = field(default_factory=dict)  # right, and asked
    verdicts: Counter[str] = field(default_factory=Counter)
    traps: Counter[str] = field(default_factory=Counter)
    faults: Counter[str] = field(default_factory=Counter)
    answered_instead: int = 0
    declined: int = 0
    labels: LabelTally = field(default_factory=LabelTally)
    identity: object = field(
        default_factory=object
    )  # by which its entry on the board is remembered
    blocked: Floats = field(init=False)  # zeros for prompts that the provider would not answer
    missing: Floats = field(init=False)  # replies that the run lacks, which are not among `asked`

    def __post_init__(self) -> None:
        self.blocked, self.missing = np.zeros((2, len(self.asked)))

    @classmethod
    def of(cls, marks: Iterable[Mark], places: Mapping[str, int], groups: Codes) -> "RunScores":
        """Count the marks as they stand. `places` has each row's place in `groups`."""
        found = cls(groups, *np.zeros((6, len(groups))))
        alike = defaultdict[tuple[Any, ...], list[int]](list)
        for mark in marks:
            if (place := places.get(mark.row)) is not None:
                alike[*_COUNTED(mark), bool(mark.suspicion)].append(place)
        for outcome, own in alike.items():
            found._count(np.array(own), *outcome)
        return found

    def _count(
        self,
        places: Codes,
        verdict: str,
        grade: float | None,
        by_people: bool | None,
        undecided: bool | None,
        judged: bool | None,
        pool: str | None,
        is_suspect: bool,
    ) -> None:
        """Count replies that had the same outcome. A row with repeats may be there several times."""
        is_right = verdict == "correct"
        self.verdicts[verdict] += len(places)
        np.add.at(self.asked, places, 1.0)
        np.add.at(self.hits, places, float(is_right))
        np.add.at(self.grades, places, float(is_right if grade is None else grade))
        if by_people:
            self.by_people += len(places)
        elif undecided:
            np.add.at(self.undecided, places, 1.0)
        else:
            self.judged += len(places) * (judged is not None)
            self.mentioned += len(places) * (pool == Pool.MENTIONED)
            np.add.at(self.suspects, places, float(is_suspect))

    @property
    def assumes_judge(self) -> bool:
        """Whether a figure holds only if the judge errs here as it did on the logged replies."""
        return bool(self.allowance) or any(each.allowance for each in self.criteria.values())

    def as_scored(self, graded: bool = False) -> RowMarks:
        """Return the marks by the verdicts alone, whatever a sample says."""
        asked, own = np.maximum(self.asked, 1), self.grades if graded else self.hits
        return RowMarks(own / asked, np.minimum((own + self.undecided + self.blocked) / asked, 1))

    def marks(self, rows: Mask, mass: Floats, graded: bool = False) -> RowMarks:
        """Return the marks for a mean over `rows`, in which each row has its weight in `mass`."""
        asked = np.maximum(self.asked, 1)
        if self.allowance and rows.any():
            shares = rows * mass / asked / mass[rows].sum()
            return self.allowance.applied_to(self.as_scored(), shares, asked)
        if self.sample is None or graded or not rows.any():
            return self.as_scored(graded)
        marks = self.sample.applied_to(rows, mass, asked)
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
        doubt = 0.0
        if self.checks and marks.is_corrected:
            of_rows = self._of_rows(least.value or 0, rows, mass)
            doubt = sqrt(max(_margins(least)[0] ** 2 - _margins(of_rows)[0] ** 2, 0))
        least, most = (with_unseen(each, lacking) for each in (least, most))
        return Bounds(least, most, undecided, doubt)

    def _share_missing(self, rows: Mask, weights: Floats | None) -> float:
        due = self.asked + self.missing
        mass = (due if weights is None else weights)[rows & (due > 0)]
        shares = (self.missing / np.maximum(due, 1))[rows & (due > 0)]
        return float(np.average(shares, weights=mass)) if mass.sum() else 0.0

    def score(self, rows: Mask, weights: Floats | None = None, graded: bool = False) -> Estimate:
        return self.bounds(rows, weights, graded).estimate

    def every_time(self, rows: Mask) -> Estimate:
        """Return the share of rows that pass in every repeat. A missing or an open reply may go either way.

        Where people or a judge's errors correct the score, it is not known which rows that moves.
        So each reply that the correction may move can make or break a row.
        """
        due = self.asked + self.missing
        if not (rows := rows & (due > 0)).any():
            return Estimate.undefined("no row has a reply")
        open_ = self.undecided + self.blocked + self.missing
        sure, possible = self.hits == due, self.hits + open_ >= due
        least, most = (
            mean_rate(each[rows].astype(float), self.groups[rows]) for each in (sure, possible)
        )
        found = Bounds(least, most, (most.value or 0) - (least.value or 0), 0).estimate
        if not (self.allowance or self.sample):
            return found
        score, repeats = self.score(rows), float(due[rows].max())
        uncorrected = copy(self)
        uncorrected.allowance = uncorrected.sample = None
        raw = uncorrected.score(rows)
        low = (found.low or 0) - repeats * max((raw.low or 0) - (score.low or 0), 0)
        high = (found.high or 0) + repeats * max((score.high or 0) - (raw.high or 0), 0)
        high = min(high, score.high or 0)
        shift = repeats * abs((score.value or 0) - (raw.value or 0))
        if found.value is None or is_only_a_range(shift) or found.value > high:
            return Estimate(
                None, min(max(low, 0), high), high, "the correction cannot say which rows pass"
            )
        return Estimate(found.value, max(low, 0), high)

    def _rate(self, marks: RowMarks, shares: Floats, rows: Mask, mass: Floats) -> Estimate:
        if not marks.is_corrected:
            return self._mean(shares, rows, mass)
        value = min(max(round(float(np.average(shares[rows], weights=mass[rows])), 12), 0), 1)
        if marks.judged:  # the rows' margins are those of its pass rate, scaled as the score is
            errors = marks.judged.errors
            passes = np.clip(shares * lead_of(errors) + miss_rate(errors), 0, 1)
            below, above = (
                each / lead_of(errors) for each in _margins(self._mean(passes, rows, mass))
            )
            below, above = widened(below, above, [marks.judged])
            below, above = below + marks.below, above + marks.above
        else:
            below, above = _margins(self._of_rows(value, rows, mass))
            below, above = hypot(marks.below, below), hypot(marks.above, above)
        return Estimate(value, max(value - below, 0), min(value + above, 1))

    def _mean(self, shares: Floats, rows: Mask, mass: Floats) -> Estimate:
        squares = (mass[rows] ** 2 / self.asked[rows]).sum()
        worth = float(mass[rows].sum() ** 2 / squares) if rows.any() else None
        return mean_rate(shares[rows], self.groups[rows], mass[rows], worth)

    def _of_rows(self, value: float, rows: Mask, mass: Floats) -> Estimate:
        """The rows are a sample too, of Kish's size."""
        size = float(
            mass[rows].sum() ** 2 / (np.bincount(self.groups[rows], mass[rows]) ** 2).sum()
        )
        return wilson(value * size, size)
