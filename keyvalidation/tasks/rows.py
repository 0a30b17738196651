"""Reading a task's items and rows, with all that people have said about them.

What is read is a bare copy with today's names for labels. Changing one stores nothing.
"""

import json
from collections import defaultdict, namedtuple
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import takewhile
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import bindparam, inspect
from sqlmodel import Session, col, select

from keyvalidation.errors import AnswerkeyError
from keyvalidation.store.arrivals import items_of
from keyvalidation.store.database import batches
from keyvalidation.store.tables import (
    NO_ROUND,
    Act,
    Cause,
    Decision,
    DecisionKind,
    Exclusion,
    Item,
    Label,
    Row,
    RowFinding,
    State,
)
from keyvalidation.tasks.access import UNSHOWN, Access
from keyvalidation.tasks.current import CurrentTask, StoredLabel
from keyvalidation.tasks.held_out import repeating_held_out, visible
from keyvalidation.tasks.independent import independent
from keyvalidation.wording import quoted

STANDS = col(Label.voided_by).is_(None)
_LONGEST_FACT = 80  # characters. Longer metadata is text, and not a date or a model's name
_T = TypeVar("_T")


class StoredDecision(NamedTuple):
    """A `Decision` as it is read, with today's names in its key, and with who made it and when."""

    id: int
    act_id: int
    item_id: int
    question: str
    round: int
    kind: str
    stage: str
    method: str
    key: str | None
    match: str | None
    extra_labels: int
    reason: str
    is_stated: bool
    voided_by: int | None
    undo_reason: str | None
    person_id: int | None
    last_label: int
    created_at: float


_IDS: Any = bindparam("ids", expanding=True)
_LABELS = select(*(getattr(Label, name) for name in StoredLabel._fields)).order_by(col(Label.id))
_LABELS_OF = _LABELS.where(col(Label.item_id).in_(_IDS), STANDS, Label.round != NO_ROUND)
_DECISIONS_OF = (
    select(
        *(getattr(Decision, name, None) or getattr(Act, name) for name in StoredDecision._fields)
    )
    .join(Act)
    .where(col(Decision.item_id).in_(_IDS))
    .order_by(col(Decision.id))
)
_ITEMS_OF = select(Item).where(col(Item.id).in_(_IDS))
_ROWS_OF = select(Row).where(col(Row.item_id).in_(_IDS)).order_by(col(Row.item_id))
_VISIBLE_ROWS_OF = _ROWS_OF.where(visible())
_FINDINGS_OF = select(RowFinding).where(col(RowFinding.item_id).in_(_IDS))
_EXCLUDED = select(Exclusion.person_id).where(Exclusion.task_id == bindparam("task"))


@dataclass(frozen=True)
class RowWithLabels:
    """`revisions` count in the row's round. They and the `history` of decisions are oldest first."""

    row: Row
    item: Item
    revisions: list[StoredLabel]
    history: Sequence[StoredDecision]
    findings: Mapping[str, RowFinding]  # by question

    @cached_property
    def labels(self) -> list[StoredLabel]:
        """Each person's latest label."""
        return list({label.person_id: label for label in self.revisions}.values())

    @property
    def answers(self) -> dict[str, str | None]:
        """What is settled on each of a form's questions, apart from its key."""
        return {name: each.value for name, each in self.findings.items()}

    @property
    def independent_labels(self) -> list[StoredLabel]:
        """The labels that agreement is measured on."""
        return independent(self.revisions, self.row.adjudicated_after, self.row.extra_labels)

    @property
    def resolution(self) -> StoredDecision | None:
        """The decision that gives the row its key, or drops it."""
        return next((each for each in self.history if each.id == self.row.decision_id), None)

    @property
    def last_decision(self) -> int:
        """The id of the decision on its key or, failing that, of the latest on any question. Else 0."""
        return self.row.decision_id or max(
            (each.decision_id or 0 for each in self.findings.values()), default=0
        )

    @property
    def is_reviewed(self) -> bool:
        return self.resolution is not None and self.resolution.stage == "review"

    @property
    def reason_for_key(self) -> str:
        """Keeping a key does not hide why it was chosen. The row must have a resolution."""
        last = self.resolution
        assert last
        made = (each for each in reversed(self.decisions(last.question)) if each.id <= last.id)
        same = takewhile(lambda each: each.key == last.key, made)
        stated = [each.reason for each in same if each.is_stated or each.match]
        return " Then: ".join(dict.fromkeys(reversed(stated))) or last.reason

    def open_review(self, question: str = "") -> StoredDecision | None:
        """Return the request for a review that no decision on the question has answered since."""
        every = self.decisions(question, kind=None)
        made = [each for each in every if each.kind != DecisionKind.ANOTHER_LABEL]
        return made[-1] if made and made[-1].kind == DecisionKind.REVIEW else None

    def decisions(
        self, question: str = "", kind: DecisionKind | None = DecisionKind.ANSWER
    ) -> list[StoredDecision]:
        """Return the decisions on a question that have not been taken back."""
        return [
            each
            for each in self.history
            if each.question == question and kind in (None, each.kind) and not each.voided_by
        ]


def changed_copy(copy: _T, **changes: Any) -> _T:
    """Return a bare copy of a record with other values in some columns."""
    changed: _T = copy._replace(**changes)  # type: ignore[attr-defined]
    return changed


@cache
def _bare(table: Any) -> Any:
    names = [inspect(table).get_property_by_column(each).key for each in table.__table__.columns]
    return namedtuple(table.__name__, names)


def _copies(session: Session, table: Any, query: Any, ids: Sequence[int] = ()) -> list[Any]:
    """These are several times as quick to load as the session's own objects."""
    found = session.connection().execute(query, {"ids": ids} if ids else {})
    return list(map(_bare(table)._make, found.all()))


def excluded_people(session: Session, task: CurrentTask) -> set[int]:
    return set(session.exec(_EXCLUDED, params={"task": task.id}))


def row_ids(session: Session, task: CurrentTask, *conditions: Any) -> list[int]:
    query = select(Row.item_id).where(Row.task_id == task.id, *conditions)
    return sorted(session.exec(query))


def labels_where(session: Session, task: CurrentTask, *conditions: Any) -> Iterator[StoredLabel]:
    """Read labels of any round, oldest first, with the void ones unless a condition says `STANDS`."""
    session.flush()
    return _named_labels(task, session.connection().execute(_LABELS.where(*conditions)))


def _named_labels(task: CurrentTask, found: Iterable[Any]) -> Iterator[StoredLabel]:
    labels, whole = map(StoredLabel._make, found), task.whole
    if not any(each["names"] for each in task.guideline.choices.values()):
        return labels
    return (
        each._replace(
            value=whole.named(each.value),
            answers=each.answers and whole.named_answers(each.answers),
        )
        for each in labels
    )


def decisions_on(session: Session, task: CurrentTask, ids: Sequence[int]) -> list[StoredDecision]:
    """Read every decision on these items, oldest first."""
    found = map(StoredDecision._make, session.connection().execute(_DECISIONS_OF, {"ids": ids}))
    own = {**task.questions, "": task.whole}
    return [
        each._replace(key=own[each.question].named(each.key)) if each.question in own else each
        for each in found
    ]


def items_where(session: Session, task: CurrentTask, *conditions: Any) -> list[Item]:
    """Read items, held out or not. tests/tasks/test_door.py lists the code that may."""
    session.flush()
    return _named_items(task, _copies(session, Item, select(Item).where(*conditions)))


def load_items(
    session: Session, task: CurrentTask, item_ids: Iterable[int], access: Access | None = None
) -> Iterator[Item]:
    """Read items, sampled or not. Without `access`, none is held out or repeats a row that is."""
    for ids in batches(item_ids, 1000):
        items = items_where(session, task, col(Item.id).in_(ids))
        rows = select(Row.item_id, visible()).where(col(Row.item_id).in_(ids))
        is_shown = {} if access else dict(session.exec(rows).all())
        outside = {} if access else {one.id: one.content for one in items if one.id not in is_shown}
        is_shown |= dict.fromkeys(repeating_held_out(session, outside), False)
        yield from sorted(
            (each for each in items if is_shown.get(each.id, True)), key=lambda each: each.id
        )


def _named_items(task: CurrentTask, items: list[Item]) -> list[Item]:
    whole = task.whole
    if not whole.choices.names:
        return items
    return [changed_copy(each, key=whole.named(each.key)) for each in items]


def rows_where(
    session: Session, task: CurrentTask, *conditions: Any, access: Access | None = None
) -> Iterator[RowWithLabels]:
    return load_rows(session, task, row_ids(session, task, *conditions), access)


def load_rows(
    session: Session, task: CurrentTask, item_ids: Iterable[int], access: Access | None = None
) -> Iterator[RowWithLabels]:
    """Read the rows of these items, a batch at a time. Without `access`, none is held out."""
    excluded = excluded_people(session, task)
    for ids in batches(item_ids, 1000):
        labels, history = defaultdict(list), defaultdict(list)
        findings = defaultdict[int, dict[str, RowFinding]](dict)
        for label in _named_labels(task, session.connection().execute(_LABELS_OF, {"ids": ids})):
            if label.person_id not in excluded:
                labels[label.item_id, label.round].append(label)
        for decision in decisions_on(session, task, ids):
            history[decision.item_id].append(decision)
        for finding in _copies(session, RowFinding, _FINDINGS_OF, ids) if task.form else ():
            findings[finding.item_id][finding.question] = finding
        items = {
            each.id: each for each in _named_items(task, _copies(session, Item, _ITEMS_OF, ids))
        }
        for row in _copies(session, Row, _ROWS_OF if access else _VISIBLE_ROWS_OF, ids):
            own = row.item_id
            sampled = RowWithLabels(
                row, items[own], labels[own, row.round], history[own], findings[own]
            )
            yield narrowed(sampled, task.question.name) if task.question else sampled


def counted_rows(session: Session, task: CurrentTask, *conditions: Any) -> Iterator[RowWithLabels]:
    """Read rows for counting. Held-out ones come too, but without their ids, texts or notes."""
    for ids in batches(row_ids(session, task, *conditions), 1000):
        shown = set(session.exec(select(Row.item_id).where(col(Row.item_id).in_(ids), visible())))
        for sampled in load_rows(session, task, ids, UNSHOWN):
            yield sampled if sampled.item.id in shown else _without_text(sampled)


def _without_text(sampled: RowWithLabels) -> RowWithLabels:
    item = sampled.item
    meta = {name: each for name, each in item.meta.items() if len(each) <= _LONGEST_FACT}
    return replace(
        sampled,
        item=changed_copy(item, name="", content=_blanked(item.content), meta=meta),
        revisions=[each._replace(note="") for each in sampled.revisions],
    )


def _blanked(value: Any) -> Any:
    """Each text keeps its length and its structure, which highlights and biases are measured by."""
    if isinstance(value, dict):
        return {
            name: each if name in ("role", "type") else _blanked(each)
            for name, each in value.items()
        }
    if isinstance(value, list):
        return list(map(_blanked, value))
    if not isinstance(value, str):
        return value
    with suppress(ValueError, RecursionError):
        if value.lstrip().startswith(("[", "{")):  # such as passages
            blank = json.dumps(
                _blanked(json.loads(value)), ensure_ascii=False, separators=(",", ":")
            )
            return blank.ljust(len(value))
    return "".join(char if char.isspace() else "x" for char in value)


def narrowed(sampled: RowWithLabels, question: str) -> RowWithLabels:
    """Return the row with one finding where its key stands."""
    found = sampled.findings.get(question)
    row = changed_copy(
        sampled.row,
        state=found.state if found else State.WAITING,
        why=found.why if found else Cause.LABELS,
        key=found and found.value,
        decision_id=found and found.decision_id,
        outcome=found and found.outcome,
        challenge=(request := sampled.open_review(question)) and request.reason,
    )
    return replace(sampled, row=row, item=changed_copy(sampled.item, key=None, check=None))


def find_item(session: Session, task: CurrentTask, name: str) -> Item:
    if not (found := items_where(session, task, items_of(task.id), Item.name == name)):
        raise no_such_item(task, name)
    return found[0]


def no_such_item(task: CurrentTask, name: str) -> AnswerkeyError:
    return AnswerkeyError(
        f"{task.name} has no item {quoted(name)}. Check the id, or import the item first.",
        code="no_such_item",
    )


def item_id_of(session: Session, task: CurrentTask, name: str) -> int:
    return find_item(session, task, name).id


def find_row(
    session: Session, task: CurrentTask, name: str, access: Access | None = None
) -> RowWithLabels:
    item_id = find_item(session, task, name).id
    if sampled := next(load_rows(session, task, [item_id], access), None):
        return sampled
    if session.get(Row, item_id):
        raise AnswerkeyError("This row is held out, so it cannot be changed here.", code="held_out")
    raise AnswerkeyError(
        f"The item {quoted(name)} is not in the sample. Sample it first.", code="not_sampled"
    )
