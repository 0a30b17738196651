"""Rounds: which rows are being labelled, and under which guideline."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any, Literal, cast

from sqlalchemy import ColumnElement, exists, func, insert, literal, update
from sqlmodel import Session, col, select

from keyvalidation.errors import AnswerkeyError
from keyvalidation.labeling.agreement.forms import form_agreement
from keyvalidation.labeling.agreement.rounds import AgreementReport, round_agreement
from keyvalidation.store.database import batches
from keyvalidation.store.history import add_history
from keyvalidation.store.project import Project
from keyvalidation.store.tables import (
    NO_ROUND,
    Act,
    ActKind,
    Departure,
    Label,
    Round,
    Row,
    State,
)
from keyvalidation.tasks.current import CurrentTask, load_task, write_task
from keyvalidation.tasks.record import begin_act, move_labels, move_rows
from keyvalidation.tasks.revisions import revise_task
from keyvalidation.tasks.rows import STANDS, row_ids
from keyvalidation.tasks.settle import derive
from keyvalidation.wording import counted

RoundRows = Literal["fresh", "same", "all"]


@dataclass(frozen=True)
class RoundStart:
    round: int
    rows: int
    returned: int  # rows whose earlier labels no longer settle them
    previous_passed: bool | None
    act: int  # by which it is undone


@dataclass(frozen=True)
class RoundSummary:
    round: int
    guideline: int
    pilot: int | None
    result: dict[str, Any] | None  # None while it is open


def admit_new_rows(session: Session, task: CurrentTask) -> None:
    """Let newly sampled rows into the current round, as far as a pilot has room."""
    _return_after_withdrawal(session, task)
    if task.round.size is None:
        waiting = _outside(session, task)
    else:
        room = task.round.size - len(row_ids(session, task, Row.round == task.round.number))
        waiting = _outside(session, task, ~_was_labelled())[: max(room, 0)]
    move_rows(session, task, waiting, task.round.number)


def admit_after_undo(session: Session, task: CurrentTask) -> None:
    """A row that was dropped during a change of round is in none. A pilot keeps the rows that it has."""
    if task.round.size is None:
        admit_new_rows(session, task)


def _return_after_withdrawal(session: Session, task: CurrentTask) -> None:
    """A row of an import that was undone goes back to its round, unless that was labelled again."""
    query = select(Departure).join(Act).join(Row, col(Row.item_id) == Departure.item_id)
    found = session.exec(query.where(Act.task_id == task.id, Act.kind == ActKind.WITHDRAWAL)).all()
    ended = select(Act.details).where(Act.task_id == task.id, Act.kind == ActKind.REVISION)
    ended = ended.where(col(Act.voided_by).is_(None))
    for act_id, number in {(each.act_id, each.round) for each in found}:
        later = session.exec(ended.where(Act.id > act_id)).all()
        is_undone = number != NO_ROUND and session.get_one(Round, (task.id, number)).voided_by
        if not is_undone and all(each.get("repeats") != number for each in later):
            ids = [each.item_id for each in found if (each.act_id, each.round) == (act_id, number)]
            move_rows(session, task, ids, number, session.get_one(Act, act_id).last_label)
    for each in found:
        session.delete(each)


def open_round(project: Project, task_name: str) -> int:
    """End the pilot's limit: every open row joins the current round. Returns their number."""
    with write_task(project, task_name) as (session, task):
        task.round.size = None
        revise_task(task)
        waiting = _outside(session, task)
        move_rows(session, task, waiting, task.round.number)
        return len(waiting)


def start_round(
    project: Project, task_name: str, rows: RoundRows, size: int | None = None
) -> RoundStart:
    with write_task(project, task_name) as (session, task):
        act = begin_act(session, task.id, ActKind.REVISION)
        return begin_round(session, task, task, act, rows, size)


def begin_round(
    session: Session,
    before: CurrentTask,
    task: CurrentTask,
    act: Act,
    rows: RoundRows,
    size: int | None,
) -> RoundStart:
    """End the round, as it was `before` this act, and start the next on fresh, the same or all rows."""
    if size is not None and size < 1:
        raise AnswerkeyError("A round needs at least one row.", code="out_of_range", option="size")
    ended = row_ids(session, task, Row.round == task.round.number, Row.state != State.DROPPED)
    passed = _end_round(session, before)
    is_repeated = rows == "same" or (not passed and task.record.annotators > 1)
    unfinished = row_ids(session, task, Row.round == task.round.number, Row.needed > 0)
    returned = set(ended if is_repeated else unfinished)
    if task.guideline is not before.guideline:  # rows go back too if their keys no longer follow
        placed = row_ids(session, task, Row.round != NO_ROUND, Row.state != State.DROPPED)
        for each in derive(session, task, placed):
            if any(each.columns[name] != getattr(each.stored, name) for name in ("key", "needed")):
                returned.add(each.stored.item_id)
    note_departures(session, act, returned)
    move_rows(session, task, returned, NO_ROUND)
    chosen = _choose(session, task, rows, size, ended)
    is_pilot = len(chosen) < len(_outside(session, task)) or (not chosen and size is not None)
    number = session.exec(select(func.max(Round.number)).where(Round.task_id == task.id)).one() + 1
    limit = (len(chosen) or size) if is_pilot else None
    session.add(Round(task_id=task.id, number=number, guideline=task.guideline.version, size=limit))
    move_rows(session, task, chosen, number)
    act.details = act.details | {"round": number, "repeats": is_repeated and task.round.number}
    revise_task(task)
    said = f"the round: {number} starts, on {counted(len(chosen), 'row')}"
    add_history(session, task.name, "revised", said)
    return RoundStart(number, len(chosen), len(returned), passed, act.id)


def note_departures(session: Session, act: Act, item_ids: Iterable[int]) -> None:
    """Record the rounds that these rows are about to leave."""
    for batch in batches(item_ids):
        rows = select(Row.item_id, literal(act.id), Row.round).where(col(Row.item_id).in_(batch))
        session.exec(insert(Departure).from_select(["item_id", "act_id", "round"], rows))


def take_back_round(session: Session, task: CurrentTask, act: Act, undo: Act) -> None:
    """Each row returns to the round that it was in. Labels of the undone round stay on record."""
    number, task.round.voided_by = task.round.number, undo.id
    revise_task(task)
    task = load_task(session, task.name)
    task.round.result = None
    adopted = (Label.task_id == task.id, Label.round == number, Label.id <= act.last_label)
    move_labels(session, NO_ROUND, *adopted)
    move_rows(session, task, row_ids(session, task, Row.round == number), NO_ROUND)
    departed = select(Departure.item_id, Departure.round).where(Departure.act_id == act.id)
    by_round = defaultdict(list)
    for item_id, earlier in session.exec(departed):
        by_round[earlier].append(item_id)
    for earlier, ids in by_round.items():
        move_rows(session, task, ids, earlier, act.last_label)
        for batch in batches(ids):  # some may have been withdrawn since
            later = (col(Departure.item_id).in_(batch), col(Departure.act_id) > act.id)
            session.exec(update(Departure).where(*later).values(round=earlier))


def task_rounds(project: Project, task_name: str) -> list[RoundSummary]:
    with project.read() as session:
        return list_rounds(session, load_task(session, task_name))


def list_rounds(session: Session, task: CurrentTask) -> list[RoundSummary]:
    query = (
        select(Round)
        .where(Round.task_id == task.id, col(Round.voided_by).is_(None))
        .order_by(col(Round.number))
    )
    return [
        RoundSummary(each.number, each.guideline, each.size, each.result)
        for each in session.exec(query)
    ]


def _end_round(session: Session, task: CurrentTask) -> bool | None:
    result = round_result(round_agreement(session, task))
    if questions := form_agreement(session, task):
        verdicts = [each.passes for each in questions if each.passes is not None]
        result["passed"] = all(verdicts) if verdicts else None
        result["questions"] = {
            each.question.name: round_result(each.report) for each in questions if each.report
        }
    task.round.result = result
    return cast(bool | None, result["passed"])


def round_result(report: AgreementReport) -> dict[str, Any]:
    return {
        "items": report.figures.items,
        "percent": asdict(report.figures.percent),
        "alpha": asdict(report.figures.alpha),
        "passed": report.passes,
    }


def _choose(
    session: Session, task: CurrentTask, rows: RoundRows, size: int | None, ended: list[int]
) -> list[int]:
    if rows == "fresh":
        chosen = _outside(session, task, ~_was_labelled())[: size or len(ended) or None]
    elif rows == "same":
        same = set(ended)
        chosen = [item_id for item_id in _outside(session, task) if item_id in same][:size]
    else:
        chosen = _outside(session, task)[:size]
    if not chosen and row_ids(session, task):
        raise AnswerkeyError(
            f"{task.name} has no {'open' if rows == 'all' else rows} rows for a new round.",
            code="no_rows_for_round",
        )
    return chosen


def _was_labelled() -> ColumnElement[bool]:
    return exists().where(col(Label.item_id) == Row.item_id, col(Label.round) != NO_ROUND, STANDS)


def _outside(session: Session, task: CurrentTask, *conditions: ColumnElement[bool]) -> list[int]:
    """Open rows that are in no round, in random order."""
    query = select(Row.item_id).where(
        Row.task_id == task.id, Row.round == NO_ROUND, Row.state != State.DROPPED, *conditions
    )
    return list(session.exec(query.order_by(col(Row.position))))
