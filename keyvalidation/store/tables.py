"""The database's tables. A change here needs a migration; a test compares the two.

Only types that PostgreSQL has too are used. Times are seconds since the epoch.
"""

import time
from enum import StrEnum
from typing import Any

from sqlalchemy import JSON, BigInteger, Index, MetaData, UniqueConstraint
from sqlmodel import Field, SQLModel

from keyvalidation.wording import marked


class Role(StrEnum):
    ANNOTATOR = "annotator"
    MAINTAINER = "maintainer"


class State(StrEnum):
    """Where a row stands with the people who label it."""

    WAITING = "waiting"
    DISPUTED = "disputed"
    SETTLED = "settled"
    DROPPED = "dropped"


class Outcome(StrEnum):
    """Where a settled row stands with the vote."""

    UNVOTED = "unvoted"
    INCOMPLETE = "incomplete"
    CONTESTED = "contested"
    KEPT = "kept"
    REVIEWED = "reviewed"
    EXEMPT = "exempt"  # no vote applies to the task's kind


NO_ROUND = 0


def _json(default: Any = None) -> Any:
    if default is None:
        return Field(default=None, sa_type=JSON(none_as_null=True))
    return Field(default_factory=default, sa_type=JSON)


def _now() -> Any:
    return Field(default_factory=time.time)


def _serial() -> Any:
    return Field(default=None, primary_key=True)


class Table(SQLModel):
    # Its own registry, so that a program which uses SQLModel itself keeps its tables apart.
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )


class Task(Table, table=True):
    __tablename__ = "tasks"

    id: int = _serial()
    name: str = Field(unique=True)
    kind: str
    annotators: int
    markers: list[str] = _json(list)
    shown: list[str] = _json(list)  # metadata fields that annotators and models see
    voters: list[dict[str, Any]] = _json(list)  # the panel, and those who sat on it before
    redaction: dict[str, Any] = _json(dict)  # the rules that every import applies
    created_at: float = _now()


class Guideline(Table, table=True):
    __tablename__ = "guidelines"

    task_id: int = Field(foreign_key="tasks.id", primary_key=True)
    version: int = Field(primary_key=True)
    text: str
    labels: list[str] = _json(list)
    created_at: float = _now()


class Round(Table, table=True):
    __tablename__ = "rounds"

    task_id: int = Field(foreign_key="tasks.id", primary_key=True)
    number: int = Field(primary_key=True)
    guideline: int  # the version that it started with
    size: int | None = None  # a pilot's rows; None takes every open row
    result: dict[str, Any] | None = _json()  # agreement when it ended
    created_at: float = _now()


class Source(Table, table=True):
    """One import. The fingerprint is of its records, so a file saved again is still known."""

    __tablename__ = "sources"
    __table_args__ = (UniqueConstraint("task_id", "fingerprint"),)

    id: int = _serial()
    task_id: int = Field(foreign_key="tasks.id")
    name: str
    credit: str | None = None
    fingerprint: str
    records: int
    items: int
    created_at: float = _now()


class Item(Table, table=True):
    __tablename__ = "items"
    __table_args__ = (UniqueConstraint("task_id", "name"),)

    id: int = _serial()
    task_id: int = Field(foreign_key="tasks.id")
    name: str  # the id that users see
    content: dict[str, Any] = _json(dict)  # the fields of `Content`
    key: str | None = None
    check: dict[str, Any] | None = _json()
    meta: dict[str, Any] = _json(dict)  # hidden, like the key and the check
    digest: str
    traffic: int = 1


class Sample(Table, table=True):
    __tablename__ = "samples"

    id: int = _serial()
    task_id: int = Field(foreign_key="tasks.id", index=True)
    seed: int
    size: int  # the task's rows after this draw
    strata: dict[str, Any] = _json(dict)  # their definition
    census: dict[str, Any] = _json(dict)  # their sizes, kept up to date by imports
    created_at: float = _now()


class Row(Table, table=True):
    """A sampled item.

    `state`, `why`, `key` and `needed` are derived by `labeling.settle`, and `outcome` by
    `voting.tally`. They are stored so that the queue and the counts need one indexed query.
    """

    __tablename__ = "sampled_rows"
    __table_args__ = (
        Index(None, "task_id", "needed", "position"),
        Index(None, "task_id", "state", "outcome"),
    )

    item_id: int = Field(foreign_key="items.id", primary_key=True)
    task_id: int = Field(foreign_key="tasks.id")
    stratum: str
    group: str
    position: int = Field(sa_type=BigInteger)  # a random place in the queue
    round: int = NO_ROUND
    extra_labels: int = 0
    adjudicated_after: int | None = None  # the last label given before a maintainer stepped in
    side: str | None = None  # dev or heldout, for good, once frozen
    challenge: str | None = None  # why it was sent to review, whatever the vote says
    spot_key: str | None = None  # its key when it was drawn for a spot check
    state: str = State.WAITING
    why: str | None = None
    key: str | None = None
    needed: int = 0
    outcome: str | None = None  # None on a settled row: to be counted again


class Person(Table, table=True):
    __tablename__ = "people"

    id: int = _serial()
    name: str = Field(unique=True)
    role: str
    handle: str = Field(unique=True)  # random; names this person's unsaved labels in a browser
    token_hash: str | None = Field(default=None, unique=True)
    simulated: bool = False
    revoked_at: float | None = None
    created_at: float = _now()

    @property
    def shown(self) -> str:
        return marked(self.name, self.simulated)


class Exclusion(Table, table=True):
    __tablename__ = "exclusions"

    task_id: int = Field(foreign_key="tasks.id", primary_key=True)
    person_id: int = Field(foreign_key="people.id", primary_key=True)
    reason: str
    created_at: float = _now()


class Assignment(Table, table=True):
    """A row dealt to a person. It holds a place until `held_until`, and stays on record after."""

    __tablename__ = "assignments"
    __table_args__ = (
        UniqueConstraint("item_id", "round", "person_id"),
        Index(None, "person_id", "held_until"),
    )

    id: int = _serial()
    item_id: int = Field(foreign_key="items.id")
    person_id: int = Field(foreign_key="people.id")
    round: int
    swapped: bool
    held_until: float


class Label(Table, table=True):
    """One judgement by one person. Its value never changes: a new one is the next revision."""

    __tablename__ = "labels"
    __table_args__ = (
        UniqueConstraint("item_id", "round", "person_id", "revision"),
        Index(None, "task_id", "person_id", "round"),
    )

    id: int = _serial()
    task_id: int = Field(foreign_key="tasks.id")
    item_id: int = Field(foreign_key="items.id")
    person_id: int = Field(foreign_key="people.id")
    round: int  # NO_ROUND until an imported label's item joins one
    revision: int
    value: str | None = None
    passed: str | None = None  # in place of a value: skipped, ambiguous or unanswerable
    note: str = ""
    source: str  # people, model, simulated or imported
    guideline: int
    swapped: bool | None = None
    seconds: float | None = None
    receipt: str | None = Field(default=None, unique=True)  # makes a repeated save harmless
    created_at: float = _now()


class Resolution(Table, table=True):
    """A maintainer's decision on a row. The latest that is not undone stands."""

    __tablename__ = "resolutions"

    id: int = _serial()
    item_id: int = Field(foreign_key="items.id", index=True)
    round: int
    stage: str  # dispute or review
    method: str  # person, simulated, majority, file, bulk or contamination
    key: str | None = None  # None drops the row
    reason: str
    person_id: int | None = Field(default=None, foreign_key="people.id")
    challenge: str | None = None  # the one that it answered, which an undo brings back
    last_label: int  # a label with a higher id came after this decision
    undone_at: float | None = None
    created_at: float = _now()


class Reply(Table, table=True):
    __tablename__ = "replies"
    __table_args__ = (UniqueConstraint("request", "repeat"),)

    id: int = _serial()
    request: str  # the hash of the whole request
    repeat: int
    model: str
    text: str
    ending: str  # complete, cut off, refused or empty
    response: dict[str, Any] | None = _json()  # all that the provider sent; None if recorded
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    seconds: float | None = None
    created_at: float = _now()


class Vote(Table, table=True):
    """A voter's reply to a row, or why there is none. It is void once the prompt differs."""

    __tablename__ = "votes"

    item_id: int = Field(foreign_key="items.id", primary_key=True)
    voter: str = Field(primary_key=True)
    swapped: bool = Field(primary_key=True)  # a pair is asked in both orders
    asked: str  # the hash of the prompt and the model's id
    reply_id: int | None = Field(default=None, foreign_key="replies.id", index=True)
    error: str | None = None
    findings: dict[str, bool] | None = _json()  # on a rubric's criteria,
    judges: list[str] | None = _json()  # and who made them


class Version(Table, table=True):
    __tablename__ = "versions"

    task_id: int = Field(foreign_key="tasks.id", primary_key=True)
    number: int = Field(primary_key=True)
    manifest: dict[str, Any] = _json(dict)
    created_at: float = _now()


class VersionFile(Table, table=True):
    """The bytes of a frozen file, compressed, so that a lost folder can be written again."""

    __tablename__ = "version_files"

    task_id: int = Field(foreign_key="tasks.id", primary_key=True)
    number: int = Field(primary_key=True)
    name: str = Field(primary_key=True)
    compressed: bytes


class HeldoutUse(Table, table=True):
    __tablename__ = "heldout_uses"

    id: int = _serial()
    dataset: str = Field(index=True)  # the task's name, so that uses add up across versions
    version: int
    who: str
    what: str
    reason: str | None = None
    finished: bool = False
    created_at: float = _now()


class Run(Table, table=True):
    __tablename__ = "runs"
    __table_args__ = (UniqueConstraint("dataset", "split", "name"),)

    id: int = _serial()
    dataset: str  # its digest
    split: str
    name: str
    family: str | None = None
    simulated: bool
    salt: str = ""  # keeps an application's replies to this run
    waiver: str | None = None  # why a voter was scored all the same
    judged_by: str | None = None  # the judges of its rubrics, which are part of its scorer
    caution: str | None = None  # about those judges
    primary: str | None = None  # the metric that was declared before the run
    rows: int
    repeats: int
    scorer: int
    created_at: float = _now()


class Score(Table, table=True):
    __tablename__ = "scores"

    run_id: int = Field(foreign_key="runs.id", primary_key=True)
    row: str = Field(primary_key=True)
    repeat: int = Field(primary_key=True)
    reply_id: int | None = Field(default=None, foreign_key="replies.id", index=True)
    verdict: str  # correct, wrong, unreadable or failed
    answer: str | None = None
    grade: float | None = None
    findings: dict[str, bool] | None = _json()  # the judges', on a rubric's criteria
    reason: str
    suspicion: str | None = None  # why a zero may be the scorer's fault
    moved_from: str | None = None  # its verdict before the last change of
    moved_by: str | None = None  # the key or the scorer


class Event(Table, table=True):
    __tablename__ = "history"

    id: int = _serial()
    task: str | None = Field(default=None, index=True)
    who: str
    action: str = Field(index=True)
    what: str
    created_at: float = _now()


class Judge(Table, table=True):
    __tablename__ = "judges"
    __table_args__ = (UniqueConstraint("task_id", "name"),)

    id: int = _serial()
    task_id: int = Field(foreign_key="tasks.id")
    name: str
    identity: dict[str, Any] = _json(dict)
    terms: str  # a hash of its settings and of the guideline that it judged by
    caution: str | None = None
    max_length: int | None = None


class Judgement(Table, table=True):
    """One finding by a judge. With neither a value nor an error, it was unreadable."""

    __tablename__ = "judgements"

    item_id: int = Field(foreign_key="items.id", primary_key=True)
    judge_id: int = Field(foreign_key="judges.id", primary_key=True, index=True)
    part: str = Field(primary_key=True)  # the order of a pair, or a criterion
    value: str | None = None
    reply_id: int | None = Field(default=None, foreign_key="replies.id", index=True)
    error: str | None = None


class Job(Table, table=True):
    """The latest sweep of each kind that a page started on a task."""

    __tablename__ = "jobs"

    task: str = Field(primary_key=True)
    kind: str = Field(primary_key=True)
    state: str  # running, ended or failed
    done: int
    total: int
    said: str
    warnings: list[str] = _json(list)
    beat_at: float = _now()


class Contamination(Table, table=True):
    """The latest result of one test of a frozen version, against one corpus or model."""

    __tablename__ = "contamination"

    dataset: str = Field(primary_key=True)  # its digest
    test: str = Field(primary_key=True)
    subject: str = Field(primary_key=True)
    finding: dict[str, Any] = _json(dict)
