"""Applying checks to stored replies. It never calls a model."""

from collections.abc import Mapping
from typing import Any

from sqlmodel import Session, select

from keyvalidation.checks import SCORER_VERSION, check_reply, parse_check
from keyvalidation.checks.lenient import second_look
from keyvalidation.datasets.frozen import Dataset
from keyvalidation.store.tables import Reply, Run, Score

FAILED = "failed"


def score_fields(
    check: Mapping[str, Any], reply: str | None, error: str | None = None
) -> dict[str, Any]:
    if reply is None:
        return {
            "verdict": FAILED,
            "answer": None,
            "grade": None,
            "reason": error,
            "suspicion": None,
        }
    found = check_reply(check, reply)
    suspicion = None
    if found.verdict != "correct":
        suspicion = second_look(parse_check(check), reply, found.verdict == "unreadable")
    return {
        "verdict": found.verdict,
        "answer": found.answer,
        "grade": found.grade,
        "reason": found.reason,
        "suspicion": suspicion,
    }


def score_again(session: Session, dataset: Dataset, run: Run) -> None:
    """After the scorer has changed."""
    checks = {row.id: row.check for row in dataset.rows(run.split)}
    query = select(Score, Reply.text).join(Reply).where(Score.run_id == run.id)
    for score, text in session.exec(query).all():
        before = score.verdict
        score.sqlmodel_update(score_fields(checks[score.row], text))
        if score.verdict != before:
            score.moved_from, score.moved_by = before, "scorer"
    run.scorer = SCORER_VERSION
