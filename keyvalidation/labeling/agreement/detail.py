"""Agreement broken down by pair, label, stratum and round, with the rows behind each confusion."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, cast

import numpy as np
from sqlmodel import Session, col

from keyvalidation.errors import require_known
from keyvalidation.labeling.agreement.insights import Example, example_of
from keyvalidation.labeling.agreement.rounds import (
    AgreementReport,
    labels_on_offer,
    latest_matches,
    leading_question,
    round_table,
    row_field,
    rows_with_choices,
    scale_at,
    written_agreement,
)
from keyvalidation.labeling.rounds import list_rounds
from keyvalidation.labeling.sources import count_artificial_labels
from keyvalidation.stats.agreement import Agreement, confusion_matrix, measure_agreement
from keyvalidation.stats.estimate import Estimate
from keyvalidation.stats.scales import Scale
from keyvalidation.stats.table import LabelTable
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Cause, Row
from keyvalidation.tasks.current import CurrentTask, load_task
from keyvalidation.tasks.held_out import held_out_items, visible
from keyvalidation.tasks.rows import load_rows, row_ids, rows_where

_MOST_PARTS = 100
_MOST_IN_MATRIX = 20
_MOST_DIFFERENCES = 30


@dataclass(frozen=True)
class PartialAgreement:
    """Agreement on one label against the rest, or within one stratum or round."""

    label: str
    items: int
    percent: Estimate
    alpha: Estimate
    percent_of_all: Estimate | None = None  # for a label, with the items that nobody gave it to

    @classmethod
    def of(cls, label: str, figures: Agreement) -> "PartialAgreement":
        return cls(label, figures.items, figures.percent, figures.alpha)


@dataclass(frozen=True)
class ConfusionMatrix:
    """Items that were given both labels. The diagonal has those that were given only that one."""

    labels: list[str]
    items: list[list[int]]
    left_out: int = 0  # labels


@dataclass(frozen=True)
class DifferentAnswers:
    item: str
    answers: list[str]  # as they were written
    match: str | None


@dataclass(frozen=True)
class AgreementDetail:
    report: AgreementReport
    confusion: ConfusionMatrix
    parts: list[PartialAgreement]
    strata: list[PartialAgreement] = field(default_factory=list)
    rounds: list[PartialAgreement] = field(default_factory=list)
    differences: list[DifferentAnswers] = field(default_factory=list)
    question: str | None = None
    artificial_labels: Mapping[str, int] = field(default_factory=dict)


def table_detail(
    table: LabelTable,
    scale: Scale,
    categories: int = 0,
    parts_of: Callable[[str], Mapping[str, bool]] = lambda _: {},
    nameable: LabelTable | None = None,
    by_pair: bool = True,
) -> AgreementDetail:
    """Labels are named only from the `nameable` part of the table, which by default is all of it."""
    report = AgreementReport(measure_agreement(table, scale, by_pair, categories))
    named = (nameable or table).overlapping()
    labels, items = confusion_matrix(named, scale, _MOST_IN_MATRIX)
    matrix = ConfusionMatrix(labels, items, len(np.unique(named.value)) - len(labels))
    parts = list(_by_label(named, parts_of)) if len(named.item) else []
    return AgreementDetail(report, matrix, parts)


def _by_label(
    table: LabelTable, parts_of: Callable[[str], Mapping[str, bool]]
) -> Iterator[PartialAgreement]:
    """Each label as a yes or no. Its `items` and `percent` are of those that anyone gave it to."""
    decisions: dict[str, Sequence[bool]]
    if names := list(parts_of(table.values[0])):
        held = [parts_of(value) for value in table.values]
        decisions = {name: [each[name] for each in held] for name in names}
    else:
        used = sorted(table.values[each] for each in np.unique(table.value))
        shown = used if 2 < len(used) <= _MOST_PARTS else []
        decisions = {name: [value == name for value in table.values] for name in shown}
    for name, is_yes in decisions.items():
        own = table.as_yes_or_no(is_yes)
        given = measure_agreement(
            own.where(np.isin(own.item, own.item[own.value == 1])), pairs=False
        )
        whole = measure_agreement(own, pairs=False)
        yield PartialAgreement(name, given.items, given.percent, whole.alpha, whole.percent)


def task_detail(
    project: Project, task_name: str, level: str | None = None, question: str | None = None
) -> AgreementDetail:
    artificial = count_artificial_labels(project, task_name, this_round=True)
    with project.read() as session:
        task = leading_question(load_task(session, task_name).about(question))
        table = round_table(session, task)
        scale = scale_at(level, task, table.values)
        parts_of = partial(task.kind.values.parts, scheme=task.scheme)
        named = _nameable(session, task, table)
        detail = table_detail(table, scale, labels_on_offer(task), parts_of, named)
        written = written_agreement(session, task, detail.report.figures)
        rounds = []
        for each in list_rounds(session, task):
            if done := _result_on(task, each.result):
                figures = (Estimate(**done[name]) for name in ("percent", "alpha"))
                rounds.append(PartialAgreement(str(each.round), done["items"], *figures))
        now = PartialAgreement.of(str(task.round.number), detail.report.figures)
        return replace(
            detail,
            report=replace(detail.report, round=task.round.number, written=written),
            differences=_differences(session, task) if written else [],
            strata=_by_stratum(session, task, table, scale),
            rounds=[*rounds, now] if rounds else [],
            question=task.finding or None,
            artificial_labels=artificial,
        )


def _result_on(task: CurrentTask, result: dict[str, Any] | None) -> dict[str, Any] | None:
    return (
        result.get("questions", {}).get(task.question.name) if result and task.question else result
    )


def _nameable(session: Session, task: CurrentTask, table: LabelTable) -> LabelTable:
    """Where people write their answers, a held-out row's label is its key, and words are no category."""
    if task.scheme.labels:
        return table
    is_free = np.array(list(map(task.kind.values.is_free, table.values)), dtype=bool)[table.value]
    free = {table.items[each] for each in table.item[is_free]} - rows_with_choices(session, task)
    hidden = free | held_out_items(session, task.id)
    return table.where(
        np.array([item not in hidden for item in table.items], dtype=bool)[table.item]
    )


def _differences(session: Session, task: CurrentTask) -> list[DifferentAnswers]:
    once_differed = (col(Row.why) == Cause.LABELS_DIFFER) | col(Row.adjudicated_after).is_not(None)
    matches, found = latest_matches(session, task), []
    conditions = [] if task.question else [once_differed]
    for sampled in rows_where(session, task, Row.round == task.round.number, *conditions):
        content, values = task.content(sampled.item), task.kind.values
        given = sorted(task.values_of(sampled.independent_labels))
        answers = {values.normal(each, content): values.describe(each, content) for each in given}
        if len(answers) > 1 and not content.options:
            match = matches.get(sampled.item.id)
            found.append(DifferentAnswers(sampled.item.name, list(answers.values()), match))
        if len(found) == _MOST_DIFFERENCES:
            break
    return found


def _by_stratum(
    session: Session, task: CurrentTask, table: LabelTable, scale: Scale
) -> list[PartialAgreement]:
    strata = row_field(session, task, Row.stratum)
    codes = {name: code for code, name in enumerate(sorted(set(strata.values())))}
    of_label = np.array([codes[strata[item]] for item in table.items], dtype=int)[table.item]
    parts = [
        PartialAgreement.of(
            name, measure_agreement(table.where(of_label == code), scale, pairs=False)
        )
        for name, code in (codes.items() if len(codes) > 1 else ())
    ]
    return [part for part in parts if part.items]


@dataclass(frozen=True)
class ConfusionCell:
    rows: list[Example]
    total: int
    held_out: int  # of the total; they are not shown


def measured_items(
    session: Session, task: CurrentTask, first: str | None, second: str | None
) -> set[int]:
    """Return the items that agreement is measured on: all, those with a label, or those of a cell."""
    table = round_table(session, task)
    table = (table if first is None else _nameable(session, task, table)).overlapping()
    found = table.item
    if first is not None and second is None:
        parts = partial(task.kind.values.parts, scheme=task.scheme)
        gives = [each == first or parts(each).get(first, False) for each in table.values]
        found = found[np.array(gives, dtype=bool)[table.value]]
    elif first is not None and second is not None:
        for label in (first, second):
            require_known("cell", label, [table.values[each] for each in np.unique(table.value)])
        is_first, is_second = (table.value == table.values.index(each) for each in (first, second))
        if first == second:
            found = np.setdiff1d(found[is_first], found[~is_first])
        else:
            found = np.intersect1d(found[is_first], found[is_second])
    return {cast(int, table.items[each]) for each in found}


def cell_rows(
    project: Project,
    task_name: str,
    first: str,
    second: str,
    limit: int = 50,
    question: str | None = None,
) -> ConfusionCell:
    """The rows behind one cell of the confusion matrix."""
    with project.read() as session:
        task = leading_question(load_task(session, task_name).about(question))
        ids = measured_items(session, task, first, second)
        shown = [each for each in row_ids(session, task, visible()) if each in ids]
        rows = [example_of(task, sampled) for sampled in load_rows(session, task, shown[:limit])]
        return ConfusionCell(rows, len(ids), len(ids) - len(shown))
