"""What people found on a form's other questions, who works on a task, and rows with known answers."""

from sqlalchemy import Index
from sqlmodel import Field

from keyvalidation.store.tables.base import Table, id_field, json_field, now_field, part_of


class RowFinding(Table, table=True):
    """Where a row stands on a question that is not the key. It is derived from the record."""

    __tablename__ = "findings"
    __table_args__ = (Index(None, "task_id", "question", "state"),)

    item_id: int = part_of("sampled_rows.item_id", primary_key=True)
    question: str = Field(primary_key=True)
    task_id: int = part_of("tasks.id")
    state: str
    why: str
    value: str | None = None
    decision_id: int | None = None  # the decision that stands
    outcome: str | None = None  # of the vote on a criterion


class Seat(Table, table=True):
    """A task that was given to a person. An annotator who has none works on every task."""

    __tablename__ = "seats"

    task_id: int = part_of("tasks.id", primary_key=True)
    person_id: int = Field(foreign_key="people.id", primary_key=True)
    seen_up_to: int = 0  # the last label at a time when the task was open to this maintainer


class Exercise(Table, table=True):
    """An item with known answers, for practice or to check attention."""

    __tablename__ = "exercises"

    item_id: int = part_of("items.id", primary_key=True)
    task_id: int = part_of("tasks.id", index=True)
    purpose: str
    answers: dict[str, str] = json_field(dict)  # by question; without a form, under ""
    why: str = ""
    position: int


class ExerciseAttempt(Table, table=True):
    """A person's answers to an exercise. They are no label, so nothing that reads labels meets them."""

    __tablename__ = "exercise_attempts"

    id: int = id_field()
    item_id: int = part_of("items.id", index=True)
    person_id: int = Field(foreign_key="people.id", index=True)
    answers: dict[str, str] = json_field(dict)  # empty if they skipped or flagged it
    receipt: str = Field(unique=True)
    created_at: float = now_field()
