"""What the decisions in review say about the rows that still wait.

A row was bad if its reviewer corrected or dropped it. The log odds of that are fitted as a multiple
of its score, with an offset for its stratum and one for the cause of the doubt.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from sqlalchemy import ColumnElement, and_, case, func
from sqlmodel import Session, col, select

from keyvalidation.store.project import Project
from keyvalidation.store.tables import Decision, KeyDoubt, Row
from keyvalidation.tasks.current import CurrentTask, load_task

if TYPE_CHECKING:
    from keyvalidation.stats.table import Floats

_MOST_STRATA = 200
# The mean and the spread of each prior.
_BASE, _SLOPE, _OFFSET = (-2.0, 2.0), (1.0, 0.4), (0.0, 0.7)
# A row whose key came after the last vote has only its ballots, counted on a scale six times as wide.
_SCORE = func.coalesce(KeyDoubt.score, col(Row.suspicion) / 6.0)
ITS_DOUBT = and_(
    col(KeyDoubt.item_id) == Row.item_id,
    col(KeyDoubt.key) == func.coalesce(Row.key_identity, Row.key),
)


class _Case(NamedTuple):
    score: float
    stratum: str
    cause: str | None


@dataclass(frozen=True)
class ReviewOutlook:
    decided: int
    bad: int  # of those decided


def priority(session: Session, task: CurrentTask) -> ColumnElement[Any]:
    """What the review is ordered by, in a query that has `ITS_DOUBT` joined to each row."""
    if not (decided := _decided(session, task)):
        return _SCORE
    strata, causes = _levels([each for each, _ in decided])
    _, slope, *offsets = map(float, _fit(decided, strata, causes))
    by_stratum = dict(zip(strata, offsets, strict=False))
    by_cause = dict(zip(causes, offsets[len(strata) :], strict=True))
    return (
        _SCORE * slope
        + case(by_stratum, value=Row.stratum, else_=0.0)
        + case(by_cause, value=func.coalesce(KeyDoubt.cause, ""), else_=0.0)
    )


def task_outlook(project: Project, task_name: str) -> ReviewOutlook:
    with project.read() as session:
        return review_outlook(session, load_task(session, task_name))


def review_outlook(session: Session, task: CurrentTask) -> ReviewOutlook:
    decided = _decided(session, task)
    return ReviewOutlook(len(decided), sum(bad for _, bad in decided))


def _decided(session: Session, task: CurrentTask) -> list[tuple[_Case, bool]]:
    """Nobody looked at a row that was decided in bulk, so it teaches nothing."""
    query = (
        select(KeyDoubt, Row.stratum, Decision.key)
        .join(Row, col(Row.item_id) == KeyDoubt.item_id)
        .join(Decision, col(Decision.id) == Row.decision_id)
        .where(KeyDoubt.task_id == task.id, KeyDoubt.cause != "", Decision.stage == "review")
        .where(col(Decision.method).not_in(["bulk", "contamination"]))
    )
    return [
        (_Case(doubt.score, stratum, doubt.cause), task.named(key) != task.named(doubt.key))
        for doubt, stratum, key in session.exec(query.order_by(col(Decision.id)))
    ]


def _levels(cases: Sequence[_Case]) -> tuple[list[str], list[str]]:
    strata = Counter(each.stratum for each in cases).most_common(_MOST_STRATA)
    return [name for name, _ in strata], sorted({each.cause or "" for each in cases})


def _design(cases: Sequence[_Case], strata: list[str], causes: list[str]) -> "Floats":
    import numpy as np

    design = np.zeros((len(cases), 2 + len(strata) + len(causes)))
    places = {name: place for place, name in enumerate(strata, 2)}
    for row, each in zip(design, cases, strict=True):
        row[:2] = 1, each.score
        row[2 + len(strata) + causes.index(each.cause or "")] = 1
        if each.stratum in places:
            row[places[each.stratum]] = 1
    return design


def _fit(decided: Sequence[tuple[_Case, bool]], strata: list[str], causes: list[str]) -> "Floats":
    import numpy as np  # here, so that commands that never fit start quickly

    from keyvalidation.stats.logistic import fit_logistic

    means, spreads = np.array([_BASE, _SLOPE, *[_OFFSET] * (len(strata) + len(causes))]).T
    design = _design([each for each, _ in decided], strata, causes)
    return fit_logistic(design, np.array([float(bad) for _, bad in decided]), means, spreads)
