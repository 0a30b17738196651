"""Sending accepted rows to review: keys that an audit suspects, or a random few that the vote kept."""

import heapq
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from sqlmodel import Session, col, select

from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import stable_hash
from keyvalidation.stats.estimate import Estimate, wilson
from keyvalidation.store.database import batches
from keyvalidation.store.project import Project
from keyvalidation.store.tables import ActKind, Decision, DecisionKind, Outcome, Row, State
from keyvalidation.tasks.access import UNSHOWN
from keyvalidation.tasks.current import CurrentTask, load_task, task_names, write_task
from keyvalidation.tasks.record import NewDecision, add_decisions, begin_act
from keyvalidation.tasks.rows import (
    RowWithLabels,
    counted_rows,
    find_row,
    load_rows,
    narrowed,
    rows_where,
)
from keyvalidation.validation.review import doubted_rows
from keyvalidation.validation.tally import recount
from keyvalidation.wording import quoted

_REOPENED = "A maintainer opened this row. Correct its key, or keep it."
IN_DOUBT, _AT_RANDOM = "doubt", "spot check"  # the methods of such requests
_DOUBTED = "The vote kept this row, but its key is in doubt."
_SPOT_CHECK = (
    "The vote kept this row. It was drawn at random, to estimate the wrong keys that remain."
)


@dataclass(frozen=True)
class SpotCheck:
    """`wrong_keys` is the share of reviewed rows that were corrected or dropped."""

    reviewed: int
    waiting: int
    wrong_keys: Estimate


def challenge_keys(project: Project, task_name: str, why_by_item: Mapping[str, str]) -> int:
    """Each row is contested until a person keeps, corrects or drops it."""
    with write_task(project, task_name) as (session, task):
        rows = [(find_row(session, task, item).row, why) for item, why in why_by_item.items()]
        settled = {row.item_id: why for row, why in rows if row.state == State.SETTLED}
        return send_to_review(session, task, settled, "person")


def send_to_review(session: Session, task: CurrentTask, why: Mapping[int, str], method: str) -> int:
    """`why` is by item. Each request records the key that its row had. Returns their number."""
    if not why:
        return 0
    act = begin_act(session, task.id, ActKind.DECISION)
    for own in task.criteria or [task]:
        keys = {each.item.id: each.row.key for each in load_rows(session, own, why, UNSHOWN)}
        requests = (NewDecision(at, keys[at], why[at], kind=DecisionKind.REVIEW) for at in why)
        add_decisions(session, own, act, requests, method)
    for batch in batches(why):
        recount(session, task, batch)
    return len(why)


def count_doubted(project: Project, task_name: str) -> int:
    with project.read() as session:
        return len(doubted_rows(session, load_task(session, task_name)))


def challenge_doubted(project: Project, task_name: str) -> int:
    """Send to review the kept rows that a flaw, further models or a second look cast doubt on."""
    with write_task(project, task_name) as (session, task):
        recount(session, task)
        doubted = dict.fromkeys(doubted_rows(session, task).values(), _DOUBTED)
        return send_to_review(session, task, doubted, IN_DOUBT)


def reviewed_keys(project: Project, task_name: str, items: Collection[str]) -> set[str]:
    """Name the dev rows among these that a person has looked at in review."""
    with project.read() as session:
        if task_name not in task_names(session):
            return set()
        task = load_task(session, task_name)
        return {
            sampled.item.name
            for sampled in rows_where(session, task, col(Row.decision_id).is_not(None))
            if sampled.item.name in items and sampled.is_reviewed and not _is_in_bulk(sampled)
        }


def _is_in_bulk(sampled: RowWithLabels) -> bool:
    """Nobody looked at a row that was decided in bulk, so that says nothing about its key."""
    standing = {sampled.row.decision_id, *(each.decision_id for each in sampled.findings.values())}
    return any(each.id in standing and each.method == "bulk" for each in sampled.history)


def reopen_row(project: Project, task_name: str, item: str) -> None:
    """Put a settled row before a maintainer, so that its key or its check can be corrected."""
    if not challenge_keys(project, task_name, {item: _REOPENED}):
        raise AnswerkeyError(
            f"{quoted(item)} has no key to correct: it is dropped, disputed or waiting for labels.",
            code="not_settled",
        )


def spot_check(project: Project, task_name: str, draw: int = 0, seed: int = 0) -> SpotCheck:
    """Send `draw` more kept rows to review, and report on all that have been drawn."""
    with write_task(project, task_name) as (session, task):
        recount(session, task)
        requests = (Decision.method == _AT_RANDOM, col(Decision.voided_by).is_(None))
        is_drawn = col(Row.item_id).in_(select(Decision.item_id).where(*requests))
        if draw:
            kept = rows_where(session, task, Row.outcome == Outcome.KEPT, ~is_drawn)
            chosen = heapq.nsmallest(
                draw, kept, key=lambda sampled: stable_hash("spot", seed, sampled.item.name)
            )
            if not chosen:
                raise AnswerkeyError(
                    f"{task.name} has no kept row left to check. Hold the vote first.",
                    code="no_kept_rows",
                )
            send_to_review(
                session, task, {each.item.id: _SPOT_CHECK for each in chosen}, _AT_RANDOM
            )
        drawn = list(counted_rows(session, task, is_drawn))
        decided = [sampled for sampled in drawn if sampled.row.outcome != Outcome.CONTESTED]
        reviewed = [sampled for sampled in decided if not _is_in_bulk(sampled)]
        wrong = sum(_was_wrong(task, sampled) for sampled in reviewed)
        return SpotCheck(len(reviewed), len(drawn) - len(decided), wilson(wrong, len(reviewed)))


def _was_wrong(task: CurrentTask, sampled: RowWithLabels) -> bool:
    """Whether the row has been dropped or given another key since it was drawn."""
    if task.criteria and not task.question:
        return any(_was_wrong(own, narrowed(sampled, own.finding)) for own in task.criteria)
    requests = sampled.decisions(task.finding, DecisionKind.REVIEW)
    then = next(each.key for each in requests if each.method == _AT_RANDOM) or ""
    now, content, normal = sampled.row.key, task.content(sampled.item), task.kind.values.normal
    return now is None or normal(now, content) != normal(then, content)
