"""How often each answer to a form's questions occurs in the traffic: overall, by stratum and over time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np
from sqlmodel import Session, col, select

from keyvalidation.analysis.reviews.periods import Periods, find_periods
from keyvalidation.analysis.reviews.weighing import TrafficPart, all_traffic, by_period, by_stratum
from keyvalidation.content.display import brief
from keyvalidation.errors import require_known
from keyvalidation.intake.strata import latest_sample
from keyvalidation.intake.weights import Weights, task_weights
from keyvalidation.labeling.agreement.insights import example_of
from keyvalidation.questions.base import parse_label
from keyvalidation.stats.bounds import is_only_a_range
from keyvalidation.stats.estimate import Estimate
from keyvalidation.stats.table import Floats, coded
from keyvalidation.store.project import Project
from keyvalidation.store.tables import NO_ROUND, Cause, Guideline, Round, Row, State
from keyvalidation.tasks.current import CurrentTask, read_task
from keyvalidation.tasks.held_out import held_out_items
from keyvalidation.tasks.rows import RowWithLabels, counted_rows
from keyvalidation.wording import shorten

SOLE_QUESTION = "label"  # the name of the one question of a task that has no form
_EXCERPT_CHARACTERS = 400


@dataclass(frozen=True)
class PartialRate:
    name: str  # of the stratum or the period
    reviewed: int
    rows: float
    rate: Estimate
    unseen_traffic: float  # the share of its traffic that those rows do not stand for


@dataclass(frozen=True)
class AnswerRate:
    """A row that is still disputed counts by the share of its annotators who gave the answer."""

    answer: str
    rows: float
    giving: int  # rows that count towards it, wholly or in part
    rate: Estimate  # of all the traffic, whether or not the question was asked of it
    where_asked: Estimate | None
    strata: list[PartialRate]
    periods: list[PartialRate]


@dataclass(frozen=True)
class QuestionFindings:
    question: str
    ask: str
    reviewed: int
    disputed: int  # of those reviewed
    unanswered: int  # of those reviewed: earlier answers called for it, and nobody gave one
    earlier: int  # left out: reviewed when this question, or its labels, were other than now
    unseen_traffic: float
    answers: list[AnswerRate]


@dataclass(frozen=True)
class TaskFindings:
    task: str
    sampled: int
    time_column: str | None
    undated: int  # rows with no date
    undated_repeats: int  # rows with a date for only some of their requests
    sources: dict[str, int]  # of the labels
    questions: list[QuestionFindings]


@dataclass(frozen=True)
class FoundRow:
    item: str
    stratum: str
    input: str
    response: str
    answers: str
    is_disputed: bool


@dataclass(frozen=True)
class FoundRows:
    rows: list[FoundRow]
    total: int
    held_out: int  # of the total; they are not shown


@dataclass(frozen=True)
class _Reviewed:
    sampled: RowWithLabels
    values: Sequence[str | None]  # None for someone who was not asked, or gave no answer
    is_open: bool
    is_unanswered: bool = False

    def share(self, task: CurrentTask, answer: str) -> float:
        labels_in = task.kind.values.labels_in
        return fmean(
            each is not None and answer in labels_in(each, task.scheme) for each in self.values
        )


def _questions(task: CurrentTask) -> dict[str, CurrentTask]:
    """Return the questions that have labels to count."""
    return {name or SOLE_QUESTION: own for name, own in task.questions.items() if own.scheme.labels}


def _reviewed(session: Session, task: CurrentTask) -> tuple[list[_Reviewed], int]:
    """Return the reviewed rows, and count those whose annotators chose from other labels."""
    rounds = select(Round.number, Guideline).where(Round.task_id == task.id)
    rounds = rounds.join(
        Guideline, (col(Guideline.task_id) == task.id) & (col(Guideline.version) == Round.guideline)
    )
    alike = {
        number for number, then in session.exec(rounds) if _offers_the_same(task, task.under(then))
    }
    rows = counted_rows(session, task, Row.round != NO_ROUND)
    earlier, found = 0, []
    for sampled in rows:
        if sampled.row.round not in alike:
            earlier += bool(sampled.labels)
        elif reviewed := _as_reviewed(task, sampled):
            found.append(reviewed)
    return found, earlier


def _offers_the_same(task: CurrentTask, then: CurrentTask) -> bool:
    """Whether a question's labels are those of an earlier time, apart from changes to single ones."""
    if not (asked := then.questions.get(task.finding) if task.question else then):
        return False
    offered, now = (
        {each.choices.identities.get(label, label) for label in each.scheme.labels}
        for each in (asked, task)
    )
    return asked.choices.since == task.choices.since or offered == now


def rows_giving(session: Session, task: CurrentTask, answer: str) -> set[int]:
    """Return the items that count towards an answer's rate, wholly or in part."""
    answer = parse_label(answer, task.scheme)
    return {
        each.sampled.item.id for each in _reviewed(session, task)[0] if each.share(task, answer)
    }


def _as_reviewed(task: CurrentTask, sampled: RowWithLabels) -> _Reviewed | None:
    row = sampled.row
    is_optional = bool(task.asked and task.asked.optional)
    if row.why == Cause.NOT_ASKED or (is_optional and row.why == Cause.UNANSWERED):
        return _Reviewed(sampled, [None], False)
    # Such a row cannot be left out, since the rows of which the question is not asked all count.
    is_due = task.asked and task.asked.when and any(map(task.answers_of, sampled.labels))
    unanswered = _Reviewed(sampled, [None], False, is_unanswered=True) if is_due else None
    if row.state == State.SETTLED:
        return unanswered if row.key is None else _Reviewed(sampled, [row.key], False)
    values: list[str | None] = []
    for label in sampled.labels:
        answers, value = task.answers_of(label), task.value_of(label)
        is_ruled_out = (
            task.form and task.asked and answers and not task.form.is_asked(task.asked, answers)
        )
        if value is not None or is_ruled_out or (is_optional and answers):
            values.append(value)
    return _Reviewed(sampled, values, len(set(values)) > 1) if values else unanswered


def task_findings(project: Project, task_name: str, time_column: str | None = None) -> TaskFindings:
    with read_task(project, task_name) as (session, task):
        sample = latest_sample(session, task.id)
        reviewed = {name: (own, *_reviewed(session, own)) for name, own in _questions(task).items()}
        rows = {
            each.sampled.item.id: each.sampled
            for _, found, _ in reviewed.values()
            for each in found
        }
        periods = find_periods(session, task.id, [each.item for each in rows.values()], time_column)
        questions = []
        for name, (own, found, earlier) in reviewed.items():
            if sample:
                weights = task_weights(session, sample, {each.sampled.item.id for each in found})
                questions.append(_on_question(name, own, found, earlier, weights, periods))
    dated = {item_id: each.total() for item_id, each in periods.requests.items()}
    sources = [label.source for each in rows.values() for label in each.labels]
    return TaskFindings(
        task.name,
        sample.size if sample else 0,
        periods.column,
        len(rows) - len(dated) if periods.column else 0,
        sum(count < rows[item_id].item.traffic for item_id, count in dated.items()),
        {name: sources.count(name) for name in set(sources)},
        questions,
    )


def _on_question(
    name: str,
    task: CurrentTask,
    rows: list[_Reviewed],
    earlier: int,
    weights: Weights,
    periods: Periods,
) -> QuestionFindings:
    sampled = [each.sampled for each in rows]
    whole, groups = all_traffic(sampled, weights), coded(each.row.group for each in sampled)
    strata, times = list(by_stratum(sampled, weights)), list(by_period(sampled, weights, periods))
    asked = np.array([fmean(value is not None for value in each.values) for each in rows])
    unanswered = np.array([each.is_unanswered for each in rows], dtype=float)

    def rate_in(part: TrafficPart, shares: Floats) -> Estimate:
        least = part.rate(shares, groups)
        if least.value is None or not unanswered.any():
            return least
        most = part.rate(shares + unanswered, groups)
        if is_only_a_range((most.value or 0) - least.value):
            return Estimate(None, least.low, most.high, "too many rows lack an answer")
        return Estimate(least.value, least.low, most.high)

    def rate_of(answer: str) -> AnswerRate:
        shares = np.array([each.share(task, answer) for each in rows])

        def in_part(part: TrafficPart) -> PartialRate:
            own, rate = shares[part.weights > 0], rate_in(part, shares)
            return PartialRate(part.name, len(own), round(float(own.sum()), 2), rate, part.unseen)

        where_asked = None
        if task.asked and not task.asked.is_always_answered and asked.any():
            # The unseen traffic is taken to be asked as often as the rest.
            part = replace(whole, weights=whole.weights * asked)
            where_asked = part.rate(shares / np.where(asked > 0, asked, 1), groups)
        return AnswerRate(
            answer,
            round(float(shares.sum()), 2),
            int((shares > 0).sum()),
            rate_in(whole, shares),
            where_asked,
            list(map(in_part, strata)),
            list(map(in_part, times)),
        )

    answers = list(map(rate_of, task.scheme.labels)) if rows else []
    return QuestionFindings(
        name,
        task.scheme.ask,
        len(rows),
        sum(each.is_open for each in rows),
        int(unanswered.sum()),
        earlier,
        whole.unseen,
        answers,
    )


@dataclass(frozen=True)
class RowsWanted:
    question: str
    answer: str
    stratum: str | None = None
    period: str | None = None
    time_column: str | None = None


def finding_rows(
    project: Project, task_name: str, wanted: RowsWanted, limit: int = 200
) -> FoundRows:
    """List the rows behind one rate."""
    with read_task(project, task_name) as (session, task):
        questions = _questions(task)
        require_known(None, wanted.question, questions)
        require_known(None, wanted.answer, (own := questions[wanted.question]).scheme.labels)
        reviewed, hidden = _reviewed(session, own)[0], held_out_items(session, task.id)
        everything = (each for one in questions.values() for each in _reviewed(session, one)[0])
        items = (
            {each.sampled.item.id: each.sampled.item for each in everything}
            if wanted.period
            else {}
        )
        periods = find_periods(session, task.id, list(items.values()), wanted.time_column)
    found = [
        each
        for each in reviewed
        if each.share(own, wanted.answer) and wanted.stratum in (None, each.sampled.row.stratum)
        if wanted.period in (None, *periods.requests.get(each.sampled.item.id, ()))
    ]
    shown = [each for each in found if each.sampled.item.id not in hidden]
    return FoundRows(
        [_found_row(own, each) for each in shown[:limit]], len(found), len(found) - len(shown)
    )


def _found_row(task: CurrentTask, reviewed: _Reviewed) -> FoundRow:
    sampled, content = reviewed.sampled, task.content(reviewed.sampled.item)
    said = [
        task.kind.values.describe(each, content) if each else "(no answer)"
        for each in reviewed.values
    ]
    responses = content.response or "\n\n".join(filter(None, [content.a, content.b]))
    return FoundRow(
        sampled.item.name,
        sampled.row.stratum,
        example_of(task, sampled).excerpt,
        shorten(brief(responses, content.attached), _EXCERPT_CHARACTERS),
        "\n≠ ".join(sorted(set(said))),
        reviewed.is_open,
    )
