"""Reading judges' verdicts on a task's items."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from sqlmodel import Session, col, select

from keyvalidation.checks.questions import YES, reason_in
from keyvalidation.grading.judging.roster import judging_of
from keyvalidation.store.database import batches
from keyvalidation.store.tables import Judge, Judgement, Reply
from keyvalidation.tasks.current import CurrentTask


@dataclass
class JudgeVerdict:
    """`parts` has a finding for each order or criterion. `value` is what they come to, if anything."""

    parts: dict[str, str | None] = field(default_factory=dict)
    costs: list[float | None] = field(default_factory=list)
    reply_ids: list[int] = field(default_factory=list)  # the judge's own, which give its reasons
    error: str | None = None  # of a call that failed
    value: str | None = None


def read_verdicts(
    session: Session,
    task: CurrentTask,
    judges: Collection[Judge],
    item_ids: Sequence[int] | None = None,
) -> dict[int, dict[int, JudgeVerdict]]:
    """Return the verdicts on these items, or on all, by item and then by the judge's id."""
    judging = judging_of(task)
    verdicts: dict[int, dict[int, JudgeVerdict]] = defaultdict(lambda: defaultdict(JudgeVerdict))
    query = select(Judgement, Reply.cost).outerjoin(Reply, col(Reply.id) == Judgement.reply_id)
    query = query.where(
        col(Judgement.voided_by).is_(None), col(Judgement.judge_id).in_([one.id for one in judges])
    ).execution_options(yield_per=5000)
    some = [query.where(col(Judgement.item_id).in_(each)) for each in batches(item_ids or ())]
    paid_for: set[tuple[int, int | None]] = set()  # equal questions share a call
    queries = [query] if item_ids is None else some
    for said, cost in (each for own in queries for each in session.exec(own)):
        verdict = verdicts[said.item_id or 0][said.judge_id]
        if not said.part:
            verdict.parts[""] = task.named(said.value)
        elif verdict.parts.get(part := task.choices.names.get(said.part, said.part)) != YES:
            verdict.parts[part] = said.value  # merged labels apply if either did
        verdict.error = verdict.error or said.error
        verdict.reply_ids += filter(None, [said.reply_id])
        if said.error is None:
            verdict.costs.append(0.0 if (said.judge_id, said.reply_id) in paid_for else cost)
            paid_for.add((said.judge_id, said.reply_id))
    for verdict in (each for own in verdicts.values() for each in own.values()):
        if readable := {part: value for part, value in verdict.parts.items() if value is not None}:
            whole = len(readable) == len(verdict.parts)
            verdict.value = judging.from_findings(readable, task.scheme) if whole else None
    return {item_id: dict(own) for item_id, own in verdicts.items()}


def reasons_given(
    session: Session, verdicts: Mapping[int, Mapping[int, JudgeVerdict]]
) -> dict[int, str]:
    """Return the reason in each reply behind these verdicts, by the reply's id."""
    ids = {one for own in verdicts.values() for each in own.values() for one in each.reply_ids}
    queries = (select(Reply.id, Reply.text).where(col(Reply.id).in_(each)) for each in batches(ids))
    return {at: reason_in(text) for query in queries for at, text in session.exec(query)}
