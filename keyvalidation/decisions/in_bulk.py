"""Deciding many rows at once: by majority, all that are contested, or as a file says."""

from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import func
from sqlmodel import Session, col, select

from keyvalidation.checks import parse_check
from keyvalidation.decisions.desk import checked_decision
from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import canonical
from keyvalidation.intake.reading import InputFile
from keyvalidation.intake.reading.records import Record, as_structure, find_column
from keyvalidation.intake.writing import restored
from keyvalidation.labeling.disputes import disputed, disputed_findings
from keyvalidation.labeling.matching import match_decision
from keyvalidation.store.project import Project
from keyvalidation.store.tables import ActKind, Cause, Matching, Outcome, Row, RowFinding, State
from keyvalidation.tasks.access import UNSHOWN
from keyvalidation.tasks.current import CurrentTask, load_task, write_task
from keyvalidation.tasks.record import NewDecision, add_decisions, begin_act, drop_if_empty
from keyvalidation.tasks.rows import find_row, load_rows, narrowed, row_ids
from keyvalidation.tasks.settle import majorities
from keyvalidation.tasks.states import MAJORITY
from keyvalidation.validation.review import waiting_rows
from keyvalidation.validation.tally import IN_REVIEW, recount
from keyvalidation.wording import listed, quoted

_ACTIONS = ("keep", "correct", "drop", *Matching)
_OF_THE_ROW = (Cause.FLAGGED, Cause.SKIPPED)  # disputes that are about no one question
_NONE_IN_FILE = "Decided in a file that gave no reason."
_ALL_AT_ONCE = "All contested rows were decided at once, without a look at each."


@dataclass(frozen=True)
class Resolved:
    resolved: int
    dropped: int
    remaining: int
    unreviewed: int = 0  # of those dropped


def resolve_by_majority(project: Project, task_name: str) -> Resolved:
    """Settle the disputes that have a majority. Ties and flagged rows are left to a person."""
    with project.write_task(task_name) as session:
        task, count = load_task(session, task_name), 0
        act = begin_act(session, task.id, ActKind.MAJORITIES)
        for own in task.questions.values():  # one decision can bring the next question into dispute
            plain = (
                [RowFinding.why != Cause.CONTRADICTS_KEY]
                if own.question
                else [Row.why != Cause.FLAGGED, Row.needed == 0]
            )
            ids = sorted(session.exec(select(Row.item_id).where(*disputed(own), *plain)))
            decisions = [
                NewDecision(item_id, key, "Most opinions agree.", "dispute", is_stated=False)
                for item_id, key in majorities(session, own, ids).items()
            ]
            add_decisions(session, own, act, decisions, MAJORITY)
            count += len(decisions)
        drop_if_empty(session, act)
        return Resolved(count, 0, _count_open(session, task, Row.state == State.DISPUTED))


def _count_open(session: Session, task: CurrentTask, condition: Any) -> int:
    own = [Row.why != Cause.EARLIER_QUESTION] if task.criteria else []  # or it would count twice
    rows = session.exec(select(func.count()).where(Row.task_id == task.id, condition, *own)).one()
    return rows + sum(disputed_findings(session, task).values())


def resolve_contested(
    project: Project, task_name: str, action: Literal["keep", "drop"], reason: str | None = None
) -> Resolved:
    """Undecided rows can be kept with the contested ones, but nobody voted to drop them."""
    with write_task(project, task_name) as (session, task):
        recount(session, task)
        said, keeps = reason or _ALL_AT_ONCE, action == "keep"
        if task.criteria and not keeps:
            raise AnswerkeyError(
                "On these rows judges differ from people, so dropping them all would hide the judges' "
                "errors and bias every score. Review them, or keep people's labels.",
                code="does_not_apply",
                option="contested",
            )
        waiting = row_ids(session, task, *waiting_rows(task, "review"))
        found = list(load_rows(session, task, waiting, UNSHOWN))
        chosen = [each for each in found if keeps or each.row.outcome == Outcome.CONTESTED]
        act = begin_act(session, task.id, ActKind.BULK)
        for own in (task.criteria if keeps else []) or [task]:
            rows = (narrowed(each, own.finding) if own.question else each for each in chosen)
            decisions = [
                NewDecision(
                    each.item.id, each.row.key if keeps else None, said, is_stated=bool(reason)
                )
                for each in rows
                if each.row.outcome in IN_REVIEW
            ]
            add_decisions(session, own, act, decisions, "bulk")
        drop_if_empty(session, act)
        count = len(chosen)
    return (
        Resolved(count, 0, 0) if action == "keep" else Resolved(0, count, len(found) - count, count)
    )


def resolve_from_file(project: Project, task_name: str, file: InputFile) -> Resolved:
    """The file has `item`, and `label` (or `key` or `check`) or `action`, with an optional `reason`.

    For a form, a column `question` names any question but the key.
    """
    with write_task(project, task_name) as (session, task):
        recount(session, task)
        act = begin_act(session, task.id, ActKind.DECISION_FILE, details={"file": file.name})
        on_keys, findings = dict[int, NewDecision](), 0
        for line in file.records(["item"], refusal=None):
            with line.blamed():
                own = _question_on(line, task)
                new = _decision_on_line(session, own, line)
                if new and own.question:
                    add_decisions(session, own, act, [new], "file")
                    findings += 1
                elif new and on_keys.setdefault(new.item_id, new).key != new.key:
                    raise AnswerkeyError(
                        "this item was decided otherwise above. Keep one.",
                        code="conflicting_records",
                    )
        add_decisions(session, task, act, on_keys.values(), "file")
        drop_if_empty(session, act)
        recount(session, task)
        waits = (col(Row.state) == State.DISPUTED) | col(Row.outcome).in_(IN_REVIEW)
        dropped = sum(each.key is None for each in on_keys.values())
        return Resolved(
            len(on_keys) + findings - dropped, dropped, _count_open(session, task, waits)
        )


def _question_on(line: Record, task: CurrentTask) -> CurrentTask:
    """A drop on a criterion is of the whole row. A line that names none is about the sole one."""
    is_dropping = line.text("action").strip().lower() == "drop"
    if task.form and (name := line.text("question").strip()):
        own = task.about(name)
        return task if is_dropping and own.asked and own.asked.passing else own
    return task.criteria[0] if len(task.criteria) == 1 and not is_dropping else task


def _decision_on_line(session: Session, task: CurrentTask, line: Record) -> NewDecision | None:
    item = find_column(line.fields, "item") or find_column(line.fields, "id")
    columns = [find_column(line.fields, name) for name in ("check", "label", "key")]
    given = [each for each in columns if each and line.text(each).strip()]
    value = next(filter(None, [*given, *columns]), None)
    if not item or not (value or find_column(line.fields, "action")):
        raise AnswerkeyError(
            "the file needs the column item, and label or action (keep, correct or drop). "
            "A column reason is optional.",
            code="missing_column",
        )
    sampled = find_row(session, task, restored(line.required(item)), access=UNSHOWN)
    action, reason = line.text("action").strip().lower(), restored(line.text("reason").strip())
    key = line.figure(restored(line.text(value).strip())) if value else ""
    if action and action not in _ACTIONS:
        raise AnswerkeyError(
            f"the action {quoted(action)} should be one of {listed(_ACTIONS)}.", code="bad_value"
        )
    if key and value == columns[0]:
        key = canonical(parse_check(as_structure(key)).to_json())
    if action in tuple(Matching):
        return match_decision(task, sampled, Matching(action), reason)
    if not action and not key:
        return None
    if task.criteria and not (task.question or action == "drop" or sampled.row.why in _OF_THE_ROW):
        names = listed(each.finding for each in task.criteria)
        raise AnswerkeyError(
            f'it names no question. Under "question", write one of {names}.', code="empty_field"
        )
    if action == "keep":
        key = key or sampled.row.key or ""
    if action != "drop" and not key:
        raise AnswerkeyError(
            f"there is no key to {action} this row with. Give its label.", code="empty_field"
        )
    return checked_decision(task, sampled, None if action == "drop" else key, reason, _NONE_IN_FILE)
