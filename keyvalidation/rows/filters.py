"""Which of a task's items are wanted, as conditions on a query of items and their rows."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Any

from sqlalchemy import bindparam, exists, false
from sqlmodel import Session, col, select

from keyvalidation.analysis.label_scores import NO_ANSWER
from keyvalidation.analysis.split_index import field_name
from keyvalidation.checks.base import Fault
from keyvalidation.errors import AnswerkeyError, require_known
from keyvalidation.intake.occurrences import held_by
from keyvalidation.labeling.agreement.rounds import leading_question
from keyvalidation.people.directory import find_person
from keyvalidation.projects.imports import find_import
from keyvalidation.questions.base import parse_label
from keyvalidation.runs.scoring import FAILED, FURTHER_VERDICTS
from keyvalidation.splits import DEV
from keyvalidation.store.arrivals import items_of, with_names
from keyvalidation.store.database import batches
from keyvalidation.store.tables import (
    Decision,
    Item,
    Label,
    Outcome,
    Row,
    RowFinding,
    Run,
    Score,
    State,
)
from keyvalidation.tasks.current import CurrentTask
from keyvalidation.tasks.rows import STANDS
from keyvalidation.tasks.states import FLAGS, SKIPPED
from keyvalidation.validation.tally import ACCEPTED, UNSAMPLED

ROW_STATES = (
    *("sampled", "waiting", "disputed", "unvoted", "incomplete", "undecided"),
    *("contested", "accepted", "dropped", "frozen", UNSAMPLED),
)
VOTES = tuple(each.value for each in Outcome if each != Outcome.EXEMPT)
_PASSES = {
    "skipped": col(Label.passed) == SKIPPED,
    "flagged": col(Label.passed).in_(FLAGS),
    "no": col(Label.passed).is_(None),
}
ROW_VERDICTS = (
    "correct",
    "wrong",
    "declined",
    "unreadable",
    "undecided",
    "failed",
    "suspect",
    "not correct",
)


@dataclass(frozen=True)
class RowFilter:
    """A filter that is None lets everything through. All are text, since they travel in an address.

    `label` is in the row's key, and `given` in some annotator's label. `question` turns both to a
    form's finding. `model`, `verdict`, `key`, `answer`, `field` and `fault` are
    about the runs on `version`.
    """

    search: str | None = None
    state: str | None = None
    stratum: str | None = None
    label: str | None = None
    annotator: str | None = None
    given: str | None = None
    against: str | None = None  # a second annotator's label, beside `given`
    question: str | None = None
    vote: str | None = None
    imported: str | None = None  # the number of an import
    version: str | None = None
    model: str | None = None
    attempt: str | None = None  # in place of the run that a model's name stands for
    verdict: str | None = None
    key: str | None = None  # as it was frozen
    answer: str | None = None
    field: str | None = None  # of a JSON key, which the reply missed
    fault: str | None = None  # what went wrong in the reply
    within: str | None = None  # the number of a version, for its dev rows
    passed: str | None = None  # "skipped" or "flagged" in place of a label, or "no"
    round: str | None = None
    act: str | None = None  # the number of the act whose decision stands on the row
    counted: str | None = (
        None  # "findings" for a `label`, or "agreement", as those pages count rows
    )
    judge: str | None = None  # NAME or NAME@VERSION
    judged: str | None = None  # a figure of that judge's card

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "RowFilter":
        return cls(
            **{each.name: str(given[each.name]) for each in fields(cls) if given.get(each.name)}
        )

    @property
    def chosen(self) -> dict[str, str]:
        return {name: value for name, value in vars(self).items() if value}

    @property
    def is_about_replies(self) -> bool:
        return bool(
            self.model
            or self.attempt
            or self.verdict
            or self.answer
            or self.field
            or self.fault
            or self.key
        )


def whole_number(text: str, option: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise AnswerkeyError(
            f"The {option} should be a whole number.", code="bad_value", option=option
        )
    return int(text)


def row_conditions(session: Session, task: CurrentTask, wanted: RowFilter) -> Iterator[Any]:
    require_known("state", wanted.state, ROW_STATES)
    require_known("vote", wanted.vote, VOTES)
    if wanted.state:
        yield _in_state(wanted.state)
    if wanted.stratum:
        yield Row.stratum == wanted.stratum
    if wanted.vote:
        yield Row.outcome == wanted.vote
    if wanted.imported:
        find_import(session, task, number := whole_number(wanted.imported, "import"))
        yield held_by(task.id, number)
    if wanted.round:
        yield Row.round == whole_number(wanted.round, "round")
    if wanted.act:
        made = select(Decision.id).where(Decision.act_id == whole_number(wanted.act, "act"))
        yield col(Row.decision_id).in_(made)
    require_known("counted", wanted.counted, ("findings", "agreement"))
    own = task.about(wanted.question if task.form else None)
    if wanted.label and wanted.counted == "findings":
        from keyvalidation.analysis.reviews.findings import rows_giving  # which loads NumPy

        yield _among(rows_giving(session, own, wanted.label))
    elif wanted.label:
        yield _with_label(session, own, wanted.label)
    if wanted.judge or wanted.judged:
        from keyvalidation.judges.opening import items_behind

        yield _among(items_behind(session, task, wanted.question, wanted.judge, wanted.judged))
    if wanted.against or wanted.counted == "agreement":
        from keyvalidation.labeling.agreement.detail import measured_items

        yield _among(measured_items(session, leading_question(own), wanted.given, wanted.against))
    elif wanted.annotator or wanted.given or wanted.passed:
        yield _labelled(session, own, wanted)


def _in_state(state: str) -> Any:
    if state in ("sampled", UNSAMPLED):
        return col(Row.item_id).is_(None) if state == UNSAMPLED else col(Row.item_id).is_not(None)
    if state == "frozen":
        return col(Row.split).is_not(None)
    if state in tuple(State):
        return Row.state == state
    outcomes = ACCEPTED if state == "accepted" else [state]
    return (col(Row.state) == State.SETTLED) & col(Row.outcome).in_(outcomes)


def _holding(task: CurrentTask, label: str, values: Any) -> list[str]:
    """Return the values that give the label. Without labels, a value must be the text itself."""
    if not task.scheme.labels:
        return [label]
    label = parse_label(label, task.scheme)
    usable = (
        each for each in values if each and (each in task.scheme.labels or each.startswith("["))
    )
    return [each for each in usable if label in task.kind.values.labels_in(each, task.scheme)]


def _with_label(session: Session, task: CurrentTask, label: str) -> Any:
    if task.question:
        own = (RowFinding.task_id == task.id, RowFinding.question == task.question.name)
        values = _holding(
            task, label, session.exec(select(RowFinding.value).where(*own).distinct())
        )
        return col(Item.id).in_(
            select(RowFinding.item_id).where(*own, col(RowFinding.value).in_(values))
        )
    keys = session.exec(select(Row.key).where(Row.task_id == task.id).distinct())
    return col(Row.key).in_(_holding(task, label, keys))


def _labelled(session: Session, task: CurrentTask, wanted: RowFilter) -> Any:
    """A person's label counts here if it is their latest in the row's round."""
    later = Label.__table__.alias()  # type: ignore[attr-defined]
    own = [
        STANDS,
        col(Label.item_id) == Row.item_id,
        col(Label.round) == Row.round,
        ~exists().where(
            later.c.item_id == Label.item_id,
            later.c.round == Label.round,
            later.c.person_id == Label.person_id,
            later.c.id > Label.id,
            later.c.voided_by.is_(None),
        ),
    ]
    if wanted.passed:
        require_known(None, wanted.passed, _PASSES)
        own.append(_PASSES[wanted.passed])
    if wanted.annotator:
        own.append(col(Label.person_id) == find_person(session, wanted.annotator).id)
    if label := wanted.given:
        value = col(Label.answers)[task.finding].as_string() if task.question else col(Label.value)
        stored = session.exec(select(value).where(Label.task_id == task.id).distinct())
        known = {each: task.named(each) for each in stored}
        giving = [label] if label in known.values() else _holding(task, label, known.values())
        own.append(value.in_([each for each, name in known.items() if name in giving]))
    return exists().where(*own)


def scored_rows(session: Session, task: CurrentTask, run_ids: list[int], wanted: RowFilter) -> Any:
    """The condition on the items that have a dev reply of this sort."""
    require_known("verdict", wanted.verdict, ROW_VERDICTS)
    query = select(Score.row).join(Run).where(col(Run.id).in_(run_ids), Run.split == DEV)
    if wanted.verdict:
        query = query.where(_with_verdict(wanted.verdict))
    if wanted.fault:
        require_known("fault", wanted.fault, list(Fault))
        query = query.where(Score.fault == wanted.fault)
    if wanted.answer:
        is_unread = col(Score.answer).is_(None) & (col(Score.verdict) != FAILED)
        query = query.where(
            is_unread if wanted.answer == NO_ANSWER else col(Score.answer) == wanted.answer
        )
    if not wanted.field:
        return col(Item.name).in_(query)
    with_fields = session.connection().execute(query.add_columns(col(Score.fields)))
    missed = set()
    for row, found in with_fields:
        if wanted.field in (
            field_name(name) for name, is_met in (found or {}).items() if not is_met
        ):
            missed.add(row)
    return named(session, task, missed)


def named(session: Session, task: CurrentTask, names: Iterable[str]) -> Any:
    own = (
        select(Item.id).where(items_of(task.id), with_names(session, task.id, batch))
        for batch in batches(names)
    )
    return _among([item_id for query in own for item_id in session.exec(query)])


def _among(ids: Collection[int]) -> Any:
    """The ids are written into the statement, since there may be more than it takes as parameters."""
    return col(Item.id).in_(bindparam(None, sorted(ids), literal_execute=True)) if ids else false()


def _with_verdict(verdict: str) -> Any:
    if verdict in FURTHER_VERDICTS:
        return FURTHER_VERDICTS[verdict]
    if verdict == "not correct":
        return col(Score.verdict).in_(("wrong", "unreadable"))
    is_decided = col(Score.undecided).is_distinct_from(True)
    return (col(Score.verdict) == verdict) & is_decided
