"""Models' replies, the votes and verdicts read from them, and the calls under way."""

from typing import Any

from sqlalchemy import BigInteger, UniqueConstraint
from sqlmodel import Field

from keyvalidation.store.tables.base import (
    IDS_NEVER_REUSED,
    Table,
    id_field,
    json_field,
    now_field,
    part_of,
)


class Reply(Table, table=True):
    __tablename__ = "replies"
    __table_args__ = (UniqueConstraint("request", "repeat"), IDS_NEVER_REUSED)

    id: int = id_field()
    request: str  # the hash of the whole request
    repeat: int
    subject: str = Field(index=True)  # the hash of the item that it is about, for `forget`
    model: str
    text: str
    ending: str  # an `Ending`
    response: dict[str, Any] | None = json_field()  # all that the provider sent; None if recorded
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    cost: float | None = None
    seconds: float | None = None
    created_at: float = now_field()


class Vote(Table, table=True):
    """A voter's reply to a row, or why there is none. It is void once the prompt differs."""

    __tablename__ = "votes"

    item_id: int = part_of("items.id", primary_key=True)
    voter: str = Field(primary_key=True)
    swapped: bool = Field(primary_key=True)  # a pair is asked in both orders
    asked: str  # the hash of the prompt and the model's id
    reply_id: int | None = part_of("replies.id", default=None, index=True)
    error: str | None = None
    judges: list[int] | None = json_field()  # whose verdicts on the reply count


class Judge(Table, table=True):
    """One version of a judge. A judge of a vote's or a run's replies belongs to no task."""

    __tablename__ = "judges"
    __table_args__ = (UniqueConstraint("task_id", "question", "name", "version"),)
    id: int = id_field()
    task_id: int | None = part_of("tasks.id", default=None)
    question: str = ""  # of a form, unless it is the key
    name: str
    version: int = 1
    shelved: bool = False  # it is not this judge's current version
    identity: dict[str, Any] = json_field(dict)
    settings: dict[str, Any] | None = json_field()  # its model's id, system prompt and parameters
    server: str | None = None  # if it has its own
    terms: str  # a hash of its settings and of its brief
    brief: str | None = None  # the hash of that alone
    instructions: str = ""
    tuned_on: list[int] = json_field(list)  # the items that were read while it was written
    caution: str | None = None
    max_length: int | None = None
    tried: int | None = None  # which try at the measuring rows it was, or 0 for an untried draft
    opened_at: float | None = None  # when its mistakes were first listed from its card


class JudgeExample(Table, table=True):
    """A row that a judge is shown, with people's answer."""

    __tablename__ = "judge_examples"
    judge_id: int = part_of("judges.id", primary_key=True)
    item_id: int = part_of("items.id", primary_key=True, index=True)
    why: str = ""


class TuningRow(Table, table=True):
    """A row that was shown for tuning a judge. It measures no version that is written later."""

    __tablename__ = "tuning_rows"
    item_id: int = part_of("items.id", primary_key=True)


class Judgement(Table, table=True):
    """One verdict by a judge, on an item or on a reply to a row.

    With neither a value nor an error, it was unreadable.
    """

    __tablename__ = "judgements"
    __table_args__ = (UniqueConstraint("item_id", "judge_id", "part"),)
    id: int = id_field()
    judge_id: int = part_of("judges.id", index=True)
    item_id: int | None = part_of("items.id", default=None)
    about_reply: int | None = part_of("replies.id", default=None, index=True)
    row: str = ""  # that the reply is to
    part: str  # the order of a pair, a label, or one of a check's questions
    value: str | None = None
    reply_id: int | None = part_of("replies.id", default=None, index=True)  # the judge's own
    error: str | None = None
    voided_by: int | None = None  # the edit that changed the item's text


class Job(Table, table=True):
    """The latest sweep of each kind that a page started on a task."""

    __tablename__ = "jobs"

    task: str = Field(primary_key=True)
    kind: str = Field(primary_key=True)
    state: str  # running, ended, warning or failed
    done: int
    total: int
    said: str
    warnings: list[str] = json_field(list)
    stopping: bool = False
    beat_at: float = now_field()


class Call(Table, table=True):
    """A call that a sweep has handed to the workers. It goes once the sweep has its outcome."""

    __tablename__ = "calls"

    id: int = Field(default=None, primary_key=True, sa_type=BigInteger)
    request: str
    subject: str
    order: dict[str, Any] = json_field(dict)
    outcome: dict[str, Any] | None = json_field()
    created_at: float = now_field()


class Claim(Table, table=True):
    """A call that a sweep is about to make, and for which any other sweep waits."""

    __tablename__ = "claims"

    request: str = Field(primary_key=True)
    holder: str
    beat_at: float


class RateLimit(Table, table=True):
    __tablename__ = "rate_limits"

    model: str = Field(primary_key=True)
    last_at: float
