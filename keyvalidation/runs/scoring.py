"""The third step of a run: applying checks to stored replies. It never calls a model."""

import json
from collections.abc import Mapping
from typing import Any

from sqlalchemy import func
from sqlmodel import Session, col, select

from keyvalidation.checks import SCORER_VERSION, Verdict, check_reply, parse_check
from keyvalidation.checks.abstention import ABSTENTION
from keyvalidation.checks.base import ACCEPTED_BY_PEOPLE, REJECTED_BY_PEOPLE
from keyvalidation.checks.lenient import second_look
from keyvalidation.checks.questions import Findings
from keyvalidation.checks.registry import (
    lacks_findings,
    needs_judge,
    with_findings,
    with_markers,
    without_decisions,
)
from keyvalidation.checks.thinking import without_thinking
from keyvalidation.checks.unreadable import Unreadable
from keyvalidation.datasets.frozen import FrozenRow, FrozenVersion
from keyvalidation.datasets.unshown import scorer
from keyvalidation.inference.sweep import Answered
from keyvalidation.labeling.reply_decisions import DecidedAnswers
from keyvalidation.store.tables import Pool, Reply, ReplyDecision, Run, Score

FAILED = "failed"
UNDECIDED = (Pool.NEAR, Pool.FAR)
DECLINED = (col(Score.verdict) == "wrong") & (col(Score.answer) == ABSTENTION)
# The verdicts that a filter takes in another sense than the stored one, as the board counts them.
FURTHER_VERDICTS = {
    "declined": DECLINED,
    "undecided": col(Score.undecided).is_(True),
    "suspect": col(Score.suspicion).is_not(None),
    FAILED: (col(Score.verdict) == FAILED) & col(Score.unasked).is_(None),
}
_BLANK = dict.fromkeys(
    ("answer", "grade", "suspicion", "fields", "pool", "undecided", "judged", "by_people")
)


def score_answer(checks: Mapping[str, str], answered: Answered) -> dict[str, Any]:
    """Return the columns of a `Score`, apart from its run."""
    request, reply = answered.request, answered.reply
    fields = score_fields(
        json.loads(checks[request.row]), reply.text if reply else None, answered.error
    )
    fields["unasked"] = answered.is_unasked or None
    return {"row": request.row, "repeat": request.repeat, "reply_id": reply and reply.id, **fields}


def score_fields(
    check: Mapping[str, Any],
    reply: str | None,
    error: str | None = None,
    findings: Findings | None = None,
) -> dict[str, Any]:
    """The verdict of the rules and of the judges' `findings`. Without those, a rubric has failed."""
    fields: dict[str, Any] = _BLANK | {"findings": findings}
    if reply is None or lacks_findings(check, reply, findings):
        return fields | {"verdict": FAILED, "reason": error or "no judge has seen it yet"}
    is_rubric = findings is not None and needs_judge(check)
    found = check_reply(with_findings(check, findings) if is_rubric else check, reply)
    if found.verdict != "correct" and not (is_rubric or (found.undecided and findings)):
        fields["suspicion"] = second_look(parse_check(check), reply, found.verdict == "unreadable")
    by_rules = found if (bare := without_decisions(check)) is check else check_reply(bare, reply)
    pool = Pool.FAR if is_rubric and findings else _pool(by_rules, reply, fields["suspicion"])
    is_judged = is_rubric and bool(findings)
    if findings and found.undecided:
        found, is_judged = check_reply(with_findings(check, findings), reply), True
    if is_judged and not found.undecided:
        fields["judged"] = found.verdict == "correct"
    if found.by_people:
        fields["by_people"] = True
    names = ("verdict", "answer", "grade", "reason", "fields", "undecided")
    return fields | {name: getattr(found, name) for name in names} | {"pool": pool}


def _pool(found: Verdict, reply: str, suspicion: str | None) -> Pool:
    if found.verdict == "correct":
        return Pool.MENTIONED if found.near else Pool.CREDITED
    if found.undecided:
        return Pool.NEAR if found.near else Pool.FAR
    is_unread = found.verdict == "unreadable" and not _says_nothing(reply)
    return Pool.UNREAD if suspicion or is_unread else Pool.WRONG


def _says_nothing(reply: str) -> bool:
    try:
        without_thinking(reply)
    except Unreadable:
        return True
    return False


def is_open(score: Score) -> bool:
    """Whether a person might yet find a score of zero right."""
    return bool(score.undecided or score.suspicion) and not score.by_people


def scored_in_full(
    row: FrozenRow, run: Run, reply: str, findings: Findings | None, decided: DecidedAnswers
) -> dict[str, Any]:
    """A reply's score by every step. People's decision stands over the rules and the judges."""
    check = with_markers(row.check, run.markers)
    fields = score_fields(check, reply, findings=findings)
    if row.id in decided and (
        found := decided.on_reply(row.id, row.item, parse_check(check), reply)
    ):
        if (
            fields["verdict"] != ("correct" if found.correct else "wrong")
            or found.grade is not None
        ):
            fields |= {"grade": found.grade, "fields": None}
        fields |= {
            "verdict": "correct" if found.correct else "wrong",
            "reason": ACCEPTED_BY_PEOPLE if found.correct else REJECTED_BY_PEOPLE,
            "pool": fields["pool"] or Pool.FAR,
            "suspicion": None,
            "undecided": False,
            "by_people": True,
        }
    return fields


def last_decision(session: Session, task_name: str) -> int:
    latest = select(func.max(ReplyDecision.id)).where(ReplyDecision.task == task_name)
    return session.exec(latest).one() or 0


def scores_behind(
    session: Session, dataset: FrozenVersion, run: Run
) -> list[tuple[Score, dict[str, Any]]]:
    """Score stored replies again: all after the scorer has changed, else those decided since.

    Returns copies of the scores that change, each with its new columns.
    """
    query = select(Score, Reply.text).join(Reply).where(Score.run_id == run.id)
    if not (is_old := run.scorer != SCORER_VERSION):
        since = (ReplyDecision.task == dataset.task, ReplyDecision.id > run.decided)
        query = query.where(col(Score.row).in_(select(ReplyDecision.row).where(*since)))
    if not (stored := session.exec(query).all()):
        return []
    rescore = scorer(dataset, run.split, scored_in_full)
    decided, changes = DecidedAnswers(session, dataset.task), []
    for score, text in stored:
        fields = rescore(score.row, run, text, score.findings, decided)
        if is_old and fields["verdict"] != score.verdict:
            fields |= {"moved_from": score.verdict, "moved_by": "scorer"}
        if any(getattr(score, name) != value for name, value in fields.items()):
            changes.append((Score(**score.model_dump()), fields))
    return changes
