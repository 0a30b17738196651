"""What the tables share. Times are seconds since the epoch."""

import time
from enum import StrEnum
from typing import Any

from sqlalchemy import JSON, MetaData
from sqlmodel import Field, SQLModel


class Role(StrEnum):
    ANNOTATOR = "annotator"
    MAINTAINER = "maintainer"
    VIEWER = "viewer"


class State(StrEnum):
    """Where a row stands with the people who label it."""

    WAITING = "waiting"
    DISPUTED = "disputed"
    SETTLED = "settled"
    DROPPED = "dropped"


class Cause(StrEnum):
    """Why a row is in its state."""

    LABELS = "labels"  # it waits for them
    NOT_IN_A_ROUND = "not_in_a_round"
    SKIPPED = "skipped"
    FLAGGED = "flagged"
    NO_KEY = "no_key"
    LABELS_DIFFER = "labels_differ"
    KEY_DIFFERS = "key_differs"
    AGREEMENT = "agreement"
    IMPORTED_KEY = "imported_key"
    FURTHER_LABEL = "further_label"
    RESOLUTION = "resolution"
    REJECTED = "rejected"
    EARLIER_QUESTION = "earlier_question"  # whether this one applies is still in dispute
    ASKED_OF_SOME = "asked_of_some"
    NOT_ASKED = "not_asked"
    UNANSWERED = "unanswered"
    CONTRADICTS_KEY = "contradicts_key"  # a maintainer chose a key that this answer rules out


class Outcome(StrEnum):
    """Where a settled row stands with the vote."""

    UNVOTED = "unvoted"
    INCOMPLETE = "incomplete"
    CONTESTED = "contested"
    UNDECIDED = "undecided"  # it would be kept if its undecided ballots were right
    KEPT = "kept"
    REVIEWED = "reviewed"
    EXEMPT = "exempt"  # no vote applies to the task's kind


class Matching(StrEnum):
    """What a third person says of written answers that differ."""

    SAME = "same"
    BOTH = "both"
    FIRST = "first"
    SECOND = "second"
    NEITHER = "neither"


class ActKind(StrEnum):
    """What a maintainer did."""

    DECISION = "decision"  # on rows or answers, at a desk or on their own pages
    MAJORITIES = "majorities"
    BULK = "bulk"  # kept or dropped rows all at once
    DECISION_FILE = "decision_file"
    LABEL_FILE = "label_file"
    REVISION = "revision"  # of the guideline, or a new round
    LABEL_CHANGE = "label_change"
    EDIT = "edit"
    WITHDRAWAL = "withdrawal"  # of an import
    UNDO = "undo"
    EXPORTED_RUNS = "exported_runs"  # were read from a dev-only copy


class DecisionKind(StrEnum):
    """What a decision on a row says."""

    ANSWER = "answer"  # this is the question's answer, or it has none
    ANOTHER_LABEL = "another_label"
    REVIEW = "review"  # a person must look at the key, whatever the vote says


class Pool(StrEnum):
    """What the rules alone made of a reply. No decision changes it, or a sample would be biased."""

    CREDITED = "credited"
    MENTIONED = "mentioned"  # credited for words that were found in a longer text
    WRONG = "wrong"
    UNREAD = "unread"  # unreadable or suspect, and not empty
    NEAR = "near"  # undecided, with part of an accepted answer
    FAR = "far"  # undecided otherwise


NO_ROUND = 0
PICKED = 0.0  # the chance of a row that was chosen for what it holds, and so stands for no traffic
LOGGED_BOT = "logged"  # the name of the run that holds the replies which people reviewed
BRIDGE = ""  # in place of a group: the row is like both a dev row and a held-out one
# A browser or a sweep may still hold a deleted row's id, which must not come to mean another.
IDS_NEVER_REUSED = {"sqlite_autoincrement": True}
MADE_FROM = "made from"  # in the metadata of an item that quotes another: that one's subject


def json_field(default: Any = None) -> Any:
    if default is None:
        return Field(default=None, sa_type=JSON(none_as_null=True))
    return Field(default_factory=default, sa_type=JSON)


def now_field() -> Any:
    return Field(default_factory=time.time)


def part_of(column: str, **options: Any) -> Any:
    """A reference to the record that owns this one. The database deletes the two together."""
    return Field(foreign_key=column, ondelete="CASCADE", **options)


def id_field() -> Any:
    return Field(default=None, primary_key=True)


class Table(SQLModel):
    model_config = {"defer_build": True}
    # Its own registry, so that a program which uses SQLModel itself keeps its tables apart.
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
