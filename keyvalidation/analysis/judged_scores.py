"""What a judge's verdicts are worth in a run's score. All of it is pure.

On a set with criteria, people's checks of a sample correct the score. Until then the judge's
measured errors do. If those show nothing, or only a few replies are left, its replies are undecided.

An estimate beyond 0% or 100% is moved there. It keeps its whole margin, and gains the distance that
it was moved. With keys, a judge stops counting once people have decided 20 of its replies, at least
five each way, and the interval of its catches less its false alarms reaches zero and stays under a
half.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from keyvalidation.analysis.deciding.sample import (
    CheckedSample,
    Mark,
    PlannedSample,
    checked_sample,
    is_checkable,
)
from keyvalidation.analysis.run_scores import Checks, JudgeAllowance, RunScores
from keyvalidation.stats.bounds import is_only_a_range
from keyvalidation.stats.detection import ErrorRates
from keyvalidation.stats.table import Codes


class Distrust(StrEnum):
    """Why a judge's verdicts decide nothing."""

    UNMEASURED = "unmeasured"
    GUESSING = "guessing"
    ERRS_OTHERWISE = "errs otherwise"  # its measured errors cannot give its verdicts on this run


def without_judge(mark: Mark) -> Mark:
    """Return the mark as undecided, if only a judge has decided it."""
    if mark.judged is None or mark.by_people:
        return mark
    return mark._replace(verdict="unreadable", undecided=True, grade=None, fields=None)


def on_criterion(mark: Mark, name: str, if_unsaid: bool | None = None) -> Mark:
    """Return a reply's mark on one criterion.

    People may have failed it without saying on which. It then has `if_unsaid`, or the judge's verdict.
    """
    is_met = (mark.fields or {}).get(name, if_unsaid if mark.by_people else None)
    judged = (mark.findings or {}).get(name)
    judged = None if mark.judged is None else judged
    if mark.by_people and is_met is None:
        mark, is_met = mark._replace(by_people=None, undecided=judged is None), judged
    verdict = "unreadable" if mark.undecided else "correct" if is_met else "wrong"
    return mark._replace(verdict=verdict, judged=judged)


@dataclass(frozen=True)
class JudgedRun:
    """A run's marks on a set with criteria. `places` has each row's place in `groups`."""

    marks: Sequence[Mark]
    places: Mapping[str, int]
    groups: Codes
    plan: PlannedSample | None = None

    def scores(self, errors: ErrorRates | None, criterion: str = "") -> RunScores:
        """Return the run's scores on one criterion or, by default, on all of them together."""
        marks = [on_criterion(each, criterion) for each in self.marks] if criterion else self.marks
        checkable = list(filter(is_checkable, self.marks))
        unchecked = sum(not each.by_people for each in checkable)
        checked = self._checked(criterion) if unchecked else CheckedSample(None, 0, False)
        is_judged = any(each.judged is not None and not each.by_people for each in marks)
        distrust = allowance = None
        if is_judged and unchecked and not (errors and errors.beats_guessing):
            is_measured = errors and errors.faults and errors.sound
            distrust = Distrust.GUESSING if is_measured else Distrust.UNMEASURED
        elif (
            errors and is_judged and not checked.sample and is_only_a_range(unchecked / len(marks))
        ):
            allowance = self._allowance(marks, errors)
            if allowance.is_refuted(self.groups):
                distrust, allowance = Distrust.ERRS_OTHERWISE, None
        is_set_aside = is_judged and bool(distrust or not (allowance or checked.sample))
        counted = map(without_judge, marks) if is_set_aside else marks
        found = RunScores.of(counted, self.places, self.groups)
        found.allowance, found.distrust, found.sets_judge_aside = allowance, distrust, is_set_aside
        found.sample, found.sample_lacking = checked.sample, checked.lacking
        sizes = self.plan.sizes if self.plan else ()
        drawn = min(sizes[-1], len(checkable)) if sizes else 0
        is_under_way = checked.is_begun and not checked.sample
        looks = sum(each < len(checkable) for each in sizes)
        found.checks = Checks(len(checkable), unchecked, drawn, looks, is_under_way)
        return found

    def _checked(self, criterion: str) -> CheckedSample:
        """A reply that people failed without saying why may have missed this criterion, or met it."""
        if not self.plan:
            return CheckedSample(None, 0, False)
        if not criterion:
            return checked_sample(self.marks, self.plan, self.places)
        worst, best = (
            [on_criterion(one, criterion, at) for one in self.marks] for at in (False, True)
        )
        found = checked_sample(worst, self.plan, self.places)
        if not found.sample or worst == best:
            return found
        at_best = checked_sample(best, self.plan, self.places).sample
        return found._replace(sample=replace(found.sample, at_best=at_best))

    def _allowance(self, marks: Sequence[Mark], errors: ErrorRates) -> JudgeAllowance:
        counts = np.zeros((5, len(self.groups)))
        for mark in marks:
            if mark.judged is not None and (place := self.places.get(mark.row)) is not None:
                is_right, is_known = mark.verdict == "correct", bool(mark.by_people)
                known = (is_known and is_right, is_known and not is_right)
                counts[:, place] += (1, mark.judged, is_right, *known)
        return JudgeAllowance(errors, *counts)
