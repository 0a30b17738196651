"""Frozen versions, and what has been measured on them."""

from typing import Any

from sqlmodel import Field

from keyvalidation.store.tables.base import (
    IDS_NEVER_REUSED,
    Table,
    id_field,
    json_field,
    now_field,
    part_of,
)


class Version(Table, table=True):
    __tablename__ = "versions"

    task_id: int = part_of("tasks.id", primary_key=True)
    number: int = Field(primary_key=True)
    manifest: dict[str, Any] = json_field(dict)
    checked_at: float | None = None  # the last moment at which its rows were those of the task
    created_at: float = now_field()


class VersionFile(Table, table=True):
    """The bytes of a frozen file, compressed, so that a lost folder can be written again."""

    __tablename__ = "version_files"

    task_id: int = part_of("tasks.id", primary_key=True)
    number: int = Field(primary_key=True)
    name: str = Field(primary_key=True)
    compressed: bytes


class HeldoutUse(Table, table=True):
    __tablename__ = "heldout_uses"

    id: int = id_field()
    dataset: str = Field(index=True)  # the task's name, so that uses add up across versions
    version: int
    who: str
    purpose: str  # a `Purpose`
    detail: str
    reason: str | None = None
    finished: bool = False
    fingerprint: str | None = None  # of what it scores, which alone may resume it
    created_at: float = now_field()


class Run(Table, table=True):
    """One attempt. Of those that share a dataset, split and name, at most one is not shelved."""

    __tablename__ = "runs"
    __table_args__ = (IDS_NEVER_REUSED,)

    id: int = id_field()
    dataset: str  # its digest
    split: str
    name: str
    family: str | None = None
    simulated: bool
    salt: str = ""  # keeps its replies apart from earlier ones to the same requests
    waiver: str | None = None  # why a voter was scored all the same
    judged_by: str | None = None  # the judges of its rubrics, which are part of its scorer
    caution: str | None = None  # about those judges
    # Their `ErrorRates` on the logged replies, by criterion, and under "" on all of them together.
    judge_errors: dict[str, Any] | None = json_field()
    primary: str | None = None  # the metric that was declared before the run
    rows: int
    repeats: int
    scorer: int
    markers: list[str] | None = json_field()  # where its own output format has the answer
    decided: int = 0  # the last act on answers that its scores take into account
    prompt: dict[str, Any] | None = (
        json_field()
    )  # its model, system prompt, template and parameters
    as_pages: bool = False  # it got the pages of PDFs as images
    without_thinking: int = 0  # replies for which its provider turned thinking off
    by_freeze: bool = False  # a freeze carried it over from an earlier version
    shelved: bool = False  # another attempt has its name, or it was hidden
    revision: int = 0  # see `runs.revisions`
    created_at: float = now_field()
    ended_at: float | None = None


class Score(Table, table=True):
    __tablename__ = "scores"

    run_id: int = part_of("runs.id", primary_key=True)
    row: str = Field(primary_key=True)
    repeat: int = Field(primary_key=True)
    reply_id: int | None = Field(default=None, foreign_key="replies.id", index=True)
    verdict: str  # correct, wrong, unreadable or failed
    unasked: bool | None = None  # it has failed because no call was made
    answer: str | None = None
    grade: float | None = None
    findings: dict[str, bool] | None = json_field()  # what the judges' verdicts come to
    reason: str
    suspicion: str | None = None  # why a zero may be the scorer's fault
    fields: dict[str, bool] | None = json_field()  # which of a check's fields it got right
    fault: str | None = None  # a `Fault`
    pool: str | None = None  # a `Pool`
    undecided: bool | None = None
    judged: bool | None = None  # whether a judge found it right
    by_people: bool | None = None  # its verdict is people's
    moved_from: str | None = None  # its verdict before the last change of
    moved_by: str | None = None  # the key or the scorer


class ReplyDraw(Table, table=True):
    """The random sample of each run's replies that people are to decide."""

    __tablename__ = "reply_draws"

    task: str = Field(primary_key=True)
    rules: str = Field(primary_key=True)  # the hash of a split's prompts and keys
    seed: int
    size: int
    # On a set with criteria, by a run's name, each size that has been asked for.
    looks: dict[str, list[int]] | None = json_field()


class ReplyHold(Table, table=True):
    """An answer that was given to an annotator to check, and that others pass over for a while."""

    __tablename__ = "reply_holds"

    task_id: int = part_of("tasks.id", primary_key=True)
    card: str = Field(primary_key=True)  # a hash of the row and the answer
    person_id: int = Field(foreign_key="people.id")
    held_until: float


class Contamination(Table, table=True):
    """The latest result of one test of a frozen version, against one corpus or model."""

    __tablename__ = "contamination"

    dataset: str = Field(primary_key=True)  # its digest
    test: str = Field(primary_key=True)
    subject: str = Field(primary_key=True)
    finding: dict[str, Any] = json_field(dict)
