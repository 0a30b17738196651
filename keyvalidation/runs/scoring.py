"""The third step of a run: applying checks to stored replies. It never calls a model."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sqlmodel import Session, col, select

from keyvalidation.checks import SCORER_VERSION, Verdict, check_reply, parse_check
from keyvalidation.checks.lenient import second_look
from keyvalidation.checks.questions import Findings
from keyvalidation.checks.reading.abstention import ABSTENTION
from keyvalidation.checks.reading.thinking import said_in
from keyvalidation.checks.registry import needs_judge, with_markers, without_decisions
from keyvalidation.datasets.frozen import FrozenRow, FrozenVersion
from keyvalidation.datasets.unshown import scorer
from keyvalidation.grading.grade import Grade, criteria_in, grade
from keyvalidation.grading.reply_decisions import DecidedAnswers, decided_since
from keyvalidation.inference.completion import EMPTY
from keyvalidation.inference.sweep import Answered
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
# The condition that a person might yet find a score of zero right, unless one has decided it.
IS_OPEN = FURTHER_VERDICTS["undecided"] | FURTHER_VERDICTS["suspect"]
_BLANK = dict.fromkeys(
    "answer grade suspicion fields fault pool undecided judged by_people".split()
)


def score_answer(checks: Mapping[str, str], answered: Answered) -> dict[str, Any]:
    """Return the columns of a `Score`, apart from its run."""
    request, reply, error = answered.request, answered.reply, answered.error
    if answered.is_empty:
        reply, error = None, EMPTY
    check = json.loads(checks[request.row])
    fields = score_fields(check, reply.text if reply else None, error)
    fields["unasked"] = answered.is_unasked or None
    return {"row": request.row, "repeat": request.repeat, "reply_id": reply and reply.id, **fields}


def score_fields(
    check: Mapping[str, Any],
    reply: str | None,
    error: str | None = None,
    findings: Findings | None = None,
    decision: ReplyDecision | None = None,
) -> dict[str, Any]:
    """Grade a reply, and return the columns of its score. A rubric with no `findings` has failed."""
    fields: dict[str, Any] = _BLANK | {"findings": findings}
    graded = Grade() if reply is None else grade(check, reply, findings, decision)
    if reply is None or not (found := graded.verdict):
        return fields | {"verdict": FAILED, "reason": error or "no judge has seen it yet"}
    fields["pool"] = Pool.FAR
    if (by_rules := graded.by_rules) and by_rules is not graded.by_judge:
        if by_rules.verdict != "correct" and not (graded.by_judge or needs_judge(check)):
            is_unread = by_rules.verdict == "unreadable"
            fields["suspicion"] = second_look(parse_check(check), reply, is_unread)
        bare = without_decisions(check)
        alone = by_rules if bare is check else check_reply(bare, reply)
        fields["pool"] = _pool(alone, reply, fields["suspicion"])
    if graded.by_judge and not graded.by_judge.undecided:
        fields["judged"] = graded.by_judge.verdict == "correct"
    if graded.by_people and not criteria_in(
        check
    ):  # the score still shows the answer that was read
        read = graded.by_judge or by_rules
        found, fields["suspicion"] = replace(found, answer=read.answer if read else None), None
        if read and read.verdict == found.verdict and found.grade is None:
            found = replace(found, grade=read.grade, fields=read.fields, fault=read.fault)
    names = ("verdict", "answer", "grade", "reason", "fields", "fault", "undecided")
    fields |= {name: getattr(found, name) for name in names}
    return fields | {"by_people": found.by_people or None}


def _pool(found: Verdict, reply: str, suspicion: str | None) -> Pool:
    if found.verdict == "correct":
        return Pool.MENTIONED if found.near else Pool.CREDITED
    if found.undecided:
        return Pool.NEAR if found.near else Pool.FAR
    is_unread = found.verdict == "unreadable" and said_in(reply)
    return Pool.UNREAD if suspicion or is_unread else Pool.WRONG


def scored_in_full(
    row: FrozenRow, run: Run, reply: str, findings: Findings | None, decided: DecidedAnswers
) -> dict[str, Any]:
    """A reply's score by every step. People's decision stands over the rules and the judges."""
    check = with_markers(row.check, run.markers)
    is_decided = row.id in decided
    decision = decided.on_reply(row.id, row.item, parse_check(check), reply) if is_decided else None
    return score_fields(check, reply, None, findings, decision)


def scores_behind(
    session: Session, dataset: FrozenVersion, run: Run
) -> list[tuple[Score, dict[str, Any]]]:
    """Score stored replies again: all after the scorer has changed, else those decided since.

    Returns copies of the scores that change, each with its new columns.
    """
    query = select(Score, Reply.text).join(Reply).where(Score.run_id == run.id)
    if not (is_old := run.scorer != SCORER_VERSION):
        query = query.where(col(Score.row).in_(decided_since(dataset.task, run.decided)))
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
