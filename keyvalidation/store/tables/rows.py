"""Tasks, their items, and the sample."""

from typing import Any

from sqlalchemy import BigInteger, Index, UniqueConstraint, text
from sqlmodel import Field

from keyvalidation.store.tables.base import (
    IDS_NEVER_REUSED,
    NO_ROUND,
    State,
    Table,
    id_field,
    json_field,
    now_field,
    part_of,
)

_HELD_OUT = text("side = 'heldout'")
_VOID = text("voided_by IS NOT NULL")


class Task(Table, table=True):
    __tablename__ = "tasks"

    id: int = id_field()
    name: str = Field(unique=True)
    kind: str
    annotators: int
    items: int = 0  # kept up to date, because counting a million takes too long for a page
    markers: list[str] = json_field(list)
    shown: list[str] = json_field(list)  # metadata fields that annotators and models see
    voters: list[dict[str, Any]] = json_field(list)  # those of now, and earlier ones
    judge: str | None = None  # the one that a maintainer chose, to be frozen with its versions
    redaction: dict[str, Any] = json_field(dict)  # the rules that every import applies
    group_by: str | None = None  # see `intake.links`
    steps_of: str | None = None  # stands for the task of runs whose steps it holds
    heldout: float | None = None  # the share that the last freeze was asked to hold out
    language: str = "en"  # of its prompts
    archived: bool = False
    former_names: dict[str, float] | None = json_field()  # each with the time of its change
    revision: int = 0  # see `tasks.revisions`
    arriving_after: int | None = None  # see `store.arrivals`
    arriving_by: str | None = None  # names the import that set it
    created_at: float = now_field()


class Guideline(Table, table=True):
    __tablename__ = "guidelines"

    task_id: int = part_of("tasks.id", primary_key=True)
    version: int = Field(primary_key=True)
    text: str
    labels: list[str] = json_field(list)  # in a form, the key question's
    form: dict[str, Any] | None = json_field()
    choices: dict[str, Any] = json_field(dict)  # a `Choices` for each question whose labels changed
    base: int = 1  # versions with the same base differ only by single labels, so votes stand
    created_at: float = now_field()


class Round(Table, table=True):
    __tablename__ = "rounds"

    task_id: int = part_of("tasks.id", primary_key=True)
    number: int = Field(primary_key=True)
    guideline: int  # the version that it started with
    size: int | None = None  # a pilot's rows; None takes every open row
    result: dict[str, Any] | None = json_field()  # agreement when it ended
    voided_by: int | None = None  # the act that took it back
    created_at: float = now_field()


class Source(Table, table=True):
    """One import. The fingerprint is of its records, so a file saved again is still known."""

    __tablename__ = "sources"
    __table_args__ = (UniqueConstraint("task_id", "fingerprint"),)

    id: int = id_field()
    task_id: int = part_of("tasks.id")
    name: str
    credit: str | None = None
    fingerprint: str
    records: int
    items: int
    # Questions with a key that were taken for repeats, but differ in another column.
    merged: int = 0
    is_undoable: bool = True  # unless an upgrade could not tell which items it added
    time_column: str | None = None  # which dated its requests
    recipe: dict[str, Any] | None = json_field()  # the user's choices for reading it
    undone_at: float | None = None
    created_at: float = now_field()


class Item(Table, table=True):
    """An item of an undone import stays while there is work on it, and belongs to no task."""

    __tablename__ = "items"
    __table_args__ = (
        UniqueConstraint("task_id", "name"),
        Index(None, "task_id", "id"),
        Index(None, "voided_by", sqlite_where=_VOID, postgresql_where=_VOID),
        IDS_NEVER_REUSED,
    )

    id: int = id_field()
    task_id: int = part_of("tasks.id", nullable=True)
    name: str  # the id that users see
    content: dict[str, Any] = json_field(dict)  # the fields of `Content`
    key: str | None = None
    check: dict[str, Any] | None = json_field()
    meta: dict[str, Any] = json_field(dict)  # hidden, like the key and the check
    digest: str
    traffic: int = 1
    exact_key: str | None = None  # a key that is checked as exact text, and not read in prose
    voided_by: int | None = part_of("acts.id", default=None)  # the undoing of its import


class Occurrence(Table, table=True):
    """Requests for an item, as one import logged them. See `intake.occurrences`."""

    __tablename__ = "occurrences"
    __table_args__ = (Index(None, "task_id", "source"),)

    id: int = id_field()
    task_id: int = part_of("tasks.id")
    item_id: int = part_of("items.id", index=True)
    source: int  # the import's number in its task, which it has before it is recorded
    day: int | None = None  # an ordinal
    stamp: int = Field(sa_type=BigInteger)  # equal in two imports that logged the same request
    requests: int


class Sample(Table, table=True):
    __tablename__ = "samples"

    id: int = id_field()
    task_id: int = part_of("tasks.id", index=True)
    seed: int
    size: int  # the task's rows after this draw
    strata: dict[str, Any] = json_field(dict)  # their definition
    census: dict[str, Any] = json_field(dict)  # their sizes, kept up to date by imports
    created_at: float = now_field()


class Row(Table, table=True):
    """A sampled item.

    The columns from `state` on are derived from the record, and stored so that the queue and the
    counts need one indexed query.
    """

    __tablename__ = "sampled_rows"
    __table_args__ = (
        Index(None, "task_id"),  # or SQLite reads a whole task's rows in the queue's random order
        Index(None, "task_id", "needed", "position"),
        Index(None, "task_id", "state", "outcome", "side"),
        Index(None, "task_id", "round", "why"),
        Index(None, "group", sqlite_where=_HELD_OUT, postgresql_where=_HELD_OUT),
        Index(None, "likeness", sqlite_where=_HELD_OUT, postgresql_where=_HELD_OUT),
    )

    item_id: int = part_of("items.id", primary_key=True)
    task_id: int = part_of("tasks.id")
    stratum: str
    group: str
    likeness: str = ""  # of its text, by which a copy in any task is known
    chance: float = 1  # of being drawn: see `intake.weights`
    position: int = Field(sa_type=BigInteger)  # a random place in the queue
    round: int = NO_ROUND
    # Dev or heldout, for good, once the row is frozen.
    split: str | None = Field(default=None, sa_column_kwargs={"name": "side"})

    state: str = State.WAITING
    why: str | None = None  # a `Cause`
    key: str | None = None
    key_identity: str | None = None  # the key as the record has it, if its label has a new name
    needed: int = 0
    extra_labels: int = 0
    adjudicated_after: int | None = None  # the last label given before a maintainer stepped in
    decision_id: int | None = None  # the decision that stands on its key
    challenge: str | None = None  # why it was sent to review, whatever the vote says
    changed_at: float | None = None  # None until it has been derived
    outcome: str | None = None  # None on a settled row: to be counted again
    suspicion: int = 0  # of its key, by the vote; the review takes the highest first


class KeyDoubt(Table, table=True):
    """How far a row's key is in doubt, worked out by `validation.ranking`. It holds while that key does."""

    __tablename__ = "key_doubts"

    item_id: int = part_of("items.id", primary_key=True)
    task_id: int = part_of("tasks.id", index=True)
    key: str
    score: float = 0  # in log odds, up to a constant
    cause: str = ""  # the weightiest part of the score
    is_suspect: bool = False  # even if the vote kept it
    suggested: str | None = None  # the answer that the models give instead
    against: int = 0  # models that give it
    with_key: int = 0
    flaws: dict[str, str] = json_field(dict)  # found with no call, each with what shows it
    # For each model that is no voter, by name: its family, its verdict and its answer.
    others: dict[str, list[str]] = json_field(dict)
    second_look: dict[str, str] | None = json_field()  # its model, verdict and reason


class CheckedFile(Table, table=True):
    """The file that a task was made from to check its keys, so that a page can give it back."""

    __tablename__ = "checked_files"

    task_id: int = part_of("tasks.id", primary_key=True)
    name: str
    reading: dict[str, Any] = json_field(dict)  # its columns and read options
    compressed: bytes | None = None  # None where it is too large, or has text that was erased


class Erasure(Table, table=True):
    """The hash of an item that was forgotten, which keeps it out of later imports."""

    __tablename__ = "erasures"

    subject: str = Field(primary_key=True)
    serial: int = Field(default=0, index=True)  # of the `forget`, so that a sweep sees later ones


class SearchProgress(Table, table=True):
    """How far the search index has got with a task's items."""

    __tablename__ = "search_progress"

    task_id: int = part_of("tasks.id", primary_key=True)
    last_item: int
