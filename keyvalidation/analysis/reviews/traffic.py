"""Each criterion's faults in the traffic, by week: a judge's verdicts, corrected by people's labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from math import ceil
from typing import Any

import numpy as np
from sqlalchemy import exists
from sqlmodel import Session, col, select

from keyvalidation.analysis.reviews.weeks import TrafficWeek, traffic_weeks, undated_imports
from keyvalidation.content.display import brief
from keyvalidation.content.parts import attachments_of
from keyvalidation.datasets.gates import accepted_rows
from keyvalidation.datasets.judges import MeasuredJudge, chosen_judge, measured_judges
from keyvalidation.errors import AnswerkeyError
from keyvalidation.grading.judging.roster import tuned_groups
from keyvalidation.grading.judging.verdicts import read_verdicts, reasons_given
from keyvalidation.intake.links import conversation_of
from keyvalidation.intake.strata import latest_sample
from keyvalidation.intake.weights import task_weights
from keyvalidation.stats.detection import ErrorRates
from keyvalidation.stats.estimate import Estimate, difference, is_beyond_chance, with_unseen
from keyvalidation.stats.misclassification import true_change, true_rate
from keyvalidation.stats.prediction import corrected_rate
from keyvalidation.stats.rates import weighted_rate
from keyvalidation.stats.table import coded
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Judge, Judgement, Row, State
from keyvalidation.tasks.current import CurrentTask, load_task, read_task
from keyvalidation.tasks.rows import counted_rows, load_items, row_ids
from keyvalidation.validation.tally import bring_up_to_date

LEAST_LABELLED = 30  # rows of a week, from which its own labels correct it
LEAST_JUDGED = 20  # replies of a week, below which it is compared with no other
WEEKS_BEFORE = 4  # that the latest one is compared with
_LEVEL = 0.01  # over all criteria. It is strict, since a job may look every day
_MOST_FAULTS = 200
_UNLIKELY = 0.001


@dataclass(frozen=True)
class WeekRate:
    """`flagged` is the share that the judge fails, and `rate` the share that people would."""

    week: date
    requests: int
    judged: int
    labelled: int
    flagged: Estimate
    rate: Estimate
    by_own_labels: bool  # otherwise it assumes that the judge errs as it did on all labelled rows
    after_labels: int = 0  # requests that were imported too late to be among its own labelled rows


@dataclass(frozen=True)
class Movement:
    """The latest week's rate of faults, less that of the weeks before."""

    week: date
    weeks_before: int
    difference: Estimate
    rose: bool
    fell: bool
    by_judge: (
        bool  # it is worked out from the change in the judge's rate, and not from the weeks' rates
    )


@dataclass(frozen=True)
class JudgedFault:
    item: str
    item_id: int
    week: date
    reply: str
    reason: str


@dataclass(frozen=True)
class CriterionTraffic:
    question: str
    ask: str
    errors: ErrorRates
    weeks: list[WeekRate]
    movement: Movement | None
    untested: date | None  # a later week with enough replies, of which too few were judged
    faults: list[JudgedFault]  # that the judge finds outside the sample, newest week first


@dataclass(frozen=True)
class WeeklyTraffic:
    task: str
    judge: str
    criteria: list[CriterionTraffic]
    undated: list[str]  # files that have no times, and were imported in the latest week

    @property
    def has_risen(self) -> bool:
        return any(each.movement and each.movement.rose for each in self.criteria)

    @property
    def untested(self) -> date | None:
        return max(filter(None, (each.untested for each in self.criteria)), default=None)

    @property
    def faults(self) -> list[JudgedFault]:
        """Each faulted reply once, from each criterion in turn."""
        lists = (enumerate(each.faults) for each in self.criteria)
        ranked = sorted((one for own in lists for one in own), key=lambda one: one[0])
        return list({each.item_id: each for _, each in ranked}.values())

    @property
    def to_label(self) -> int:
        """About how many more random rows would give the latest week enough to correct it.

        A top-up evens out the chances of all requests, so other new weeks take their share.
        """
        return max((_rows_lacking(each.weeks) for each in self.criteria), default=0)


def _rows_lacking(weeks: Sequence[WeekRate]) -> int:
    latest = next((each for each in reversed(weeks) if each.judged >= LEAST_LABELLED), None)
    if not latest or latest.by_own_labels:
        return min(latest.after_labels, LEAST_LABELLED) if latest else 0
    share = LEAST_LABELLED / latest.requests
    return ceil(sum(max(share * each.requests - each.labelled, 0) for each in weeks) - 1e-9)


def traffic_judge(project: Project, task_name: str, default: str | None = None) -> MeasuredJudge:
    """Return the judge that the next freeze would take, which is the one that reads the traffic."""
    bring_up_to_date(project, task_name)
    with read_task(project, task_name) as (session, task):
        if not task.criteria:
            raise AnswerkeyError(
                f"{task.name} has no criteria for a judge to look for. Say on its form which "
                "answers pass.",
                code="does_not_apply",
            )
        rows = [each.sampled for each in accepted_rows(session, task, waived=["vote"])]
        judges = measured_judges(session, task, rows)
        if not (judge := chosen_judge(task, judges, default or project.settings.judge)):
            who = f"{task.record.judge} has not" if task.record.judge else "No judge has"
            raise AnswerkeyError(
                f"{who} been measured on every criterion of {task.name}, as they now stand.",
                code="not_judged",
            )
        return judge


def watched_traffic(project: Project, task_name: str) -> WeeklyTraffic | None:
    """Return the weekly rates, unless no judge that could give them has read beyond the sample."""
    with read_task(project, task_name) as (session, task):
        is_sampled = exists().where(col(Row.item_id) == Judgement.item_id)
        beyond = select(Judgement.id).join(Judge).where(Judge.task_id == task.id, ~is_sampled)
        if not (task.criteria and session.exec(beyond.limit(1)).first()):
            return None
    try:
        return weekly_traffic(project, task_name, traffic_judge(project, task_name))
    except AnswerkeyError as error:
        if error.code != "not_judged":
            raise
        return None


def weekly_traffic(project: Project, task_name: str, judge: MeasuredJudge) -> WeeklyTraffic:
    with project.read() as session:
        task = load_task(session, task_name)
        weeks = traffic_weeks(session, task.id)
        found = [_Reader(session, own, judge).read(weeks) for own in task.criteria]
        undated = undated_imports(session, task.id, weeks[-1].start) if weeks else []
    return WeeklyTraffic(task.name, judge.shown, found, undated)


def _after_the_draw(requests: Mapping[int, int], labelled: Sequence[int]) -> int:
    """Count the requests for items that came after every labelled one, unless chance explains that."""
    newest = max(labelled)
    later = sum(count for item_id, count in requests.items() if item_id > newest)
    chance = (1 - later / sum(requests.values())) ** len(labelled)
    return later if chance < _UNLIKELY else 0


@dataclass(frozen=True)
class _Labelled:
    group: str
    weight: float  # for each of its requests
    is_faulty: bool


class _Reader:
    """One criterion's verdicts and labels, by item."""

    def __init__(self, session: Session, task: CurrentTask, judge: MeasuredJudge) -> None:
        self._session, self._task, self._errors = session, task, judge.errors[task.finding]
        version = judge.versions[task.finding]
        self._verdicts = read_verdicts(session, task, [version])
        self._said = {item_id: own[version.id] for item_id, own in self._verdicts.items()}
        self._flags = {
            item_id: not task.passes(each.value)
            for item_id, each in self._said.items()
            if each.value is not None
        }
        self._items = {each.id: each for each in load_items(session, task, sorted(self._said))}
        self._labelled = self._people(tuned_groups(session, [version]))
        self._is_hidden = cache(lambda one: not any(load_items(session, task, [one])))

    def _people(self, tuned: set[str]) -> dict[int, _Labelled]:
        """The rows that can show the judge's errors: settled, judged, and not tuned on."""
        task, sample = self._task, latest_sample(self._session, self._task.id)
        rows = [
            each
            for each in counted_rows(self._session, task, Row.state == State.SETTLED)
            if each.item.id in self._flags and each.row.group not in tuned
        ]
        assert sample, "a judge is measured on sampled rows"
        weights = task_weights(self._session, sample, {each.item.id for each in rows}).of
        return {
            each.item.id: _Labelled(
                each.row.group,
                weights[each.item.id] / each.item.traffic,
                not task.passes(each.row.key or ""),
            )
            for each in rows
            if weights[each.item.id]
        }

    def read(self, weeks: Sequence[TrafficWeek]) -> CriterionTraffic:
        """Verdicts on held-out rows count, since a row may have been picked for its fault."""
        samples = {each.start: each.sample(self._said, self._is_hidden) for each in weeks}
        judged = [each for each in weeks if samples[each.start]]
        rates = [self._rate([each], samples) for each in judged]
        large = [
            week for week, own in zip(judged, rates, strict=True) if own.judged >= LEAST_JUDGED
        ]
        unread = (
            each.start
            for each in weeks[-2:]
            if large and each.start > large[-1].start and len(each.requests) >= LEAST_JUDGED
        )
        untested = max(unread, default=None) if self._errors.beats_guessing else None
        return CriterionTraffic(
            *(self._task.finding, self._task.scheme.ask, self._errors, rates),
            *(self._latest_movement(large, samples), untested, self._faults(judged)),
        )

    def _latest_movement(
        self, weeks: Sequence[TrafficWeek], samples: Mapping[date, Mapping[int, float]]
    ) -> Movement | None:
        """A week that has only begun must not hide a rise in the one before, so both are tested."""
        has_just_begun = len(weeks) > 2 and len(weeks[-1].days) < len(weeks[-2].days)
        places = [len(weeks) - 1, len(weeks) - 2][: 1 + has_just_begun] if weeks[1:] else []
        level, found = _LEVEL / len(self._task.criteria) / max(len(places), 1), []
        for place in places:
            before = weeks[:place][-WEEKS_BEFORE:]
            rates = self._rate([weeks[place]], samples), self._rate(before, samples)
            found.append(self._movement(*rates, len(before), level))
        return next((each for each in found if each.rose or each.fell), next(iter(found), None))

    def _rate(
        self, weeks: Sequence[TrafficWeek], samples: Mapping[date, Mapping[int, float]]
    ) -> WeekRate:
        """Return the rate over these weeks together."""
        requests, mass = dict[int, int](), dict[int, float]()
        for week in weeks:
            for item_id, count in week.requests.items():
                requests[item_id] = requests.get(item_id, 0) + count
            for item_id, weight in samples[week.start].items():
                mass[item_id] = mass.get(item_id, 0) + weight * (item_id in self._flags)
        judged = [item_id for item_id, weight in mass.items() if weight]
        labelled = [item_id for item_id in self._labelled if item_id in requests]
        every = list(dict.fromkeys([*labelled, *judged]))
        flags = np.array([self._flags[each] for each in every], dtype=float)
        weights = np.array([mass.get(each, 0) for each in every], dtype=float)
        groups, read = coded(map(self._group, every)), weights > 0
        flagged = weighted_rate(flags[read], groups[read], weights[read])
        if by_own_labels := len(labelled) >= LEAST_LABELLED and bool(judged):
            own = [self._labelled[each] for each in labelled]
            truth = np.array([each.is_faulty for each in own], dtype=float)
            stands_for = np.array([one.weight for one in own]) * [requests[at] for at in labelled]
            places = np.arange(len(own))
            rate = corrected_rate(flags, groups, places, truth, stands_for, weights).corrected
        else:
            rate = true_rate(self._errors, flagged)
        total = sum(requests.values())
        unseen = max(round(1 - float(weights.sum()) / total, 4), 0)
        flagged, rate = with_unseen(flagged, unseen), with_unseen(rate, unseen)
        counts = total, len(judged), len(labelled)
        later = _after_the_draw(requests, labelled) if by_own_labels else 0
        return WeekRate(weeks[-1].start, *counts, flagged, rate, by_own_labels, later)

    def _group(self, item_id: int) -> str:
        if item_id in self._labelled:
            return self._labelled[item_id].group
        item = self._items.get(item_id)
        return (item and conversation_of(item.meta)) or str(item_id)

    def _movement(self, latest: WeekRate, before: WeekRate, weeks: int, level: float) -> Movement:
        """While the judge errs alike, the true rate has moved just if its own has, which is the
        sharper test. A week's own labels overrule it, either way."""
        errors = self._errors
        gap, is_moved, by_judge = difference(latest.rate, before.rate), False, False
        expected = true_rate(errors, latest.flagged)
        is_belied = latest.by_own_labels and difference(latest.rate, expected).excludes(0)
        if errors.beats_guessing and not is_belied:
            flags = difference(latest.flagged, before.flagged)
            if by_judge := not (latest.by_own_labels and is_beyond_chance(gap, level)):
                gap, is_moved = true_change(errors, flags), is_beyond_chance(flags, level)
        is_moved |= latest.by_own_labels and is_beyond_chance(gap, level)
        change = gap.value or 0
        ways = is_moved and change > 0, is_moved and change < 0
        return Movement(latest.week, weeks, gap, *ways, by_judge)

    def _faults(self, weeks: Sequence[TrafficWeek]) -> list[JudgedFault]:
        if not self._errors.beats_guessing:
            return []
        sampled, found = set(row_ids(self._session, self._task)), dict[int, date]()
        for week in reversed(weeks):
            faulted = (each for each in week.in_turn() if self._flags.get(each))
            for each in (one for one in faulted if one in self._items and one not in sampled):
                if len(found) < _MOST_FAULTS:
                    found.setdefault(each, week.start)
        reasons = reasons_given(self._session, {each: self._verdicts[each] for each in found})
        field = self._task.form.reply_field if self._task.form else ""
        return [
            JudgedFault(
                self._items[each].name,
                each,
                week,
                _in_brief(self._items[each].content, field),
                " ".join(reasons[one] for one in self._said[each].reply_ids[:1]),
            )
            for each, week in found.items()
        ]


def _in_brief(content: dict[str, Any], field: str) -> str:
    return brief(content.get(field) or "", attachments_of(content))
