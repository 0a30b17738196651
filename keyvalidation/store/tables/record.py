"""The record: what people have said, and the acts by which they said it.

Nothing here is overwritten or moved. A fact stops counting when a later act voids it, and counts
again when that act is undone. A label in a value is stored by its identity: see `Choices`.
"""

from typing import Any

from sqlalchemy import Index, UniqueConstraint
from sqlmodel import Field

from keyvalidation.store.tables.base import (
    IDS_NEVER_REUSED,
    Table,
    id_field,
    json_field,
    now_field,
    part_of,
)


class Act(Table, table=True):
    """One thing that a maintainer did, to however many rows. It holds no item's text."""

    __tablename__ = "acts"
    __table_args__ = (Index(None, "task_id", "kind"), IDS_NEVER_REUSED)

    id: int = id_field()
    # None where a frozen folder was scored in a project that does not have its task.
    task_id: int | None = part_of("tasks.id", default=None)
    kind: str  # an `ActKind`
    details: dict[str, Any] = json_field(dict)
    person_id: int | None = Field(default=None, foreign_key="people.id")
    desk: str | None = None  # at which it was done, and whose Undo reaches it
    receipt: str | None = Field(default=None, unique=True)  # makes a repeated request harmless
    last_label: int = 0  # a label with a higher id came after it
    voided_by: int | None = None
    created_at: float = now_field()


class Label(Table, table=True):
    """One judgement by one person. Its value never changes: a new one is the next revision."""

    __tablename__ = "labels"
    __table_args__ = (
        UniqueConstraint("item_id", "round", "person_id", "revision"),
        Index(None, "task_id", "person_id", "round"),
        IDS_NEVER_REUSED,
    )

    id: int = id_field()
    task_id: int = part_of("tasks.id")
    item_id: int = part_of("items.id")
    person_id: int = Field(foreign_key="people.id")
    round: int  # NO_ROUND until an imported label's item joins one
    revision: int
    value: str | None = None  # in a form, the key that its answers come to
    answers: dict[str, str] | None = json_field()
    passed: str | None = None  # in place of a value: skipped, ambiguous or unanswerable
    note: str = ""
    source: str  # people, model, simulated or imported
    guideline: int
    swapped: bool | None = None
    seconds: float | None = None
    is_review: bool | None = None  # it accepts or rejects a colleague's check
    receipt: str | None = Field(default=None, unique=True)  # makes a repeated save harmless
    act_id: int | None = None  # the import of the file that it came in
    voided_by: int | None = None
    created_at: float = now_field()


class Decision(Table, table=True):
    """A maintainer's word on one question of a row. `states` says which of them stand."""

    __tablename__ = "decisions"
    __table_args__ = (IDS_NEVER_REUSED,)

    id: int = id_field()
    act_id: int = part_of("acts.id", index=True)
    item_id: int = part_of("items.id", index=True)
    question: str = ""  # of a form, unless it is the key
    round: int
    kind: str  # a `DecisionKind`
    stage: str  # dispute or review
    method: str  # such as person, majority, file or bulk
    key: str | None = None  # None drops the row, or leaves a finding without an answer
    match: str | None = None  # a `Matching`, where it compared written answers
    extra_labels: int = 0  # that it asks for, beyond the task's number
    reason: str
    is_stated: bool  # the reason is a person's own, and was not filled in
    voided_by: int | None = None
    undo_reason: str | None = None


class ReplyDecision(Table, table=True):
    """People's verdict on one distinct answer to a row, for all models. The latest stands."""

    __tablename__ = "reply_decisions"
    __table_args__ = (Index(None, "task", "row"), IDS_NEVER_REUSED)

    id: int = id_field()
    act_id: int = part_of("acts.id", index=True)
    task: str  # by name, since a frozen folder can be scored in any project
    row: str
    basis: str  # the hash of the item and its key, without which it is void
    answer_hash: str
    answer: str
    subject: str = Field(index=True)  # for `forget`
    correct: bool
    grade: float | None = None
    answers: dict[str, str] | None = json_field()  # the label given on each of a form's criteria
    method: str  # person, simulated or file
    voided_by: int | None = None


class Departure(Table, table=True):
    """The round that an act took a row out of, and to which undoing the act returns it."""

    __tablename__ = "departures"

    item_id: int = part_of("items.id", primary_key=True)
    act_id: int = part_of("acts.id", primary_key=True, index=True)
    round: int


class ItemEdit(Table, table=True):
    __tablename__ = "item_edits"

    id: int = id_field()
    act_id: int = part_of("acts.id", index=True)
    item_id: int = part_of("items.id", index=True)
    before: dict[str, Any] = json_field(dict)  # the item's content
    labels_set_aside: int | None = None  # None if they were kept
    is_undo: bool = False
    reason: str
    who: str
