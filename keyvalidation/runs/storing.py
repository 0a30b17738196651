"""The last step of a run: its record and its scores."""

import secrets
from collections.abc import Iterable
from typing import Any

from sqlalchemy import insert
from sqlmodel import Session, col

from keyvalidation.checks.base import SCORER_VERSION
from keyvalidation.errors import AnswerkeyError
from keyvalidation.inference.responders import Responder
from keyvalidation.runs.attempts import attempts_at, discard
from keyvalidation.runs.eligibility import voted
from keyvalidation.runs.judges import RunJudges
from keyvalidation.runs.plan import RunPlan
from keyvalidation.runs.stored import count_scores
from keyvalidation.store.history import add_history
from keyvalidation.store.tables import Run, Score


def begin_run(session: Session, plan: RunPlan, responder: Responder, judges: RunJudges) -> int:
    """Store a new attempt and return its id. It is shelved while its name stands for an earlier one."""
    dataset, request = plan.dataset, plan.request
    identity, name = responder.identity, plan.name_of(responder)
    attempts = attempts_at(session, dataset.digest, request.split, name)
    # Nobody asked for a run that a freeze carried over, so it binds this one to nothing.
    earlier = next((each for each in reversed(attempts) if not each.by_freeze), None)
    is_taken = any(each.ended_at and not each.shelved for each in attempts)
    responder.salt = salt_for(session, plan, responder)
    if earlier:
        if request.primary not in (None, earlier.primary):
            raise AnswerkeyError(
                f"{name} has already been run here, so it is too late to declare a primary metric. "
                "Leave that out.",
                code="does_not_apply",
                option="primary",
            )
        is_same = earlier.salt.partition(":")[2] in ("", responder.revision)
        if responder.volatile and is_same and not request.fresh:
            count = count_scores(session, earlier.id, col(Score.reply_id).is_not(None))
            if count < earlier.rows * earlier.repeats:
                responder.salt, responder.resumed = earlier.salt, count
    for unfinished in (each for each in attempts if each.ended_at is None):
        discard(session, unfinished)  # so that a command still at work on it notices
    caution = judges.caution(identity)
    waived = {"voter": voted(dataset, identity), "family": caution and not judges.recorded}
    for rule in filter(waived.get, waived):
        what = f"the {rule} rule, to score {name} on v{dataset.version}"
        add_history(session, dataset.task, "waived", what)
    run = Run(
        dataset=dataset.digest,
        split=request.split,
        name=name,
        family=identity.family,
        simulated=identity.simulated,
        salt=responder.salt,
        waiver=request.reason if waived["voter"] else None,
        judged_by=judges.name,
        caution=caution,
        primary=earlier.primary if earlier else request.primary,
        rows=len(plan.rows.ids),
        repeats=plan.repeats[responder],
        scorer=SCORER_VERSION,
        markers=list(request.markers) or None,
        shelved=is_taken,
        prompt=responder.terms(),
    )
    session.add(run)
    session.flush()
    return run.id


def salt_for(session: Session, plan: RunPlan, responder: Responder) -> str:
    """Choose a run's salt: a new one to leave stored replies aside, or the latest on the same terms."""
    if responder.volatile or plan.request.fresh:
        return f"{secrets.token_hex(8)}:{responder.revision}"
    name = plan.name_of(responder)
    attempts = attempts_at(session, plan.dataset.digest, plan.request.split, name)
    same = (each for each in reversed(attempts) if each.prompt == responder.terms())
    return next((each.salt for each in same), "")


def store_scores(session: Session, run_ids: Iterable[int], scores: list[dict[str, Any]]) -> None:
    for run in (session.get(Run, each) for each in run_ids):
        if run is None:
            raise AnswerkeyError(
                "Another command has started the same run, and will finish it.", code="run_replaced"
            )
        run.decided = 0  # people's decisions have yet to reach the new scores
    session.connection().execute(insert(Score), scores)
