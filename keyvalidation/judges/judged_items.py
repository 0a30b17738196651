"""A task's judged items, with what people and each judge said of them."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from statistics import fmean

from sqlmodel import Session, col, select

from keyvalidation.heldout.rows import held_out_items, repeating_held_out
from keyvalidation.inference.catalog import Identity
from keyvalidation.inference.judging import family_mean
from keyvalidation.judges.pair_results import peoples_choice
from keyvalidation.judges.roster import judging_of, task_judges
from keyvalidation.kinds.base import Judging
from keyvalidation.kinds.content import exact_group
from keyvalidation.labeling.rows import load_rows
from keyvalidation.store.database import batches
from keyvalidation.store.tables import Cause, Item, Judge, Judgement, Reply, State
from keyvalidation.store.tasks import CurrentTask


@dataclass
class JudgeVerdict:
    """`parts` has a finding for each order or criterion. `value` is what they come to, if anything."""

    parts: dict[str, str | None] = field(default_factory=dict)
    costs: list[float | None] = field(default_factory=list)
    failed: bool = False
    value: str | None = None


@dataclass
class JudgedItem:
    item: Item
    group: str
    verdicts: dict[int, JudgeVerdict]  # by the judge's id
    stratum: str | None = None  # None outside the sample
    people: str | None = None
    outcome: float | None = None  # the people's, which a split decision has too


@dataclass(frozen=True)
class JudgedTask:
    task: CurrentTask
    judging: Judging
    judges: list[Judge]
    items: list[JudgedItem]
    sources: Counter[str]  # of the labels
    held_out: int  # judged items that are left out of `items`

    def mean_outcome(self, judged: JudgedItem) -> float | None:
        outcomes = {
            Identity(**judge.identity): self.judging.outcome(verdict.value, self.task.scheme)
            for judge in self.judges
            if (verdict := judged.verdicts.get(judge.id)) and verdict.value is not None
        }
        return family_mean(outcomes) if outcomes else None


def load_judged_task(
    session: Session, task: CurrentTask, judges: list[Judge] | None = None
) -> JudgedTask:
    """Load the judges' verdicts. Those on held-out items are only counted."""
    judging = judging_of(task)
    judges = task_judges(session, task) if judges is None else judges
    verdicts: dict[int, dict[int, JudgeVerdict]] = defaultdict(lambda: defaultdict(JudgeVerdict))
    query = (
        select(Judgement, Reply.cost)
        .outerjoin(Reply)
        .where(col(Judgement.judge_id).in_([each.id for each in judges]))
    )
    paid_for: set[tuple[int, int | None]] = set()  # equal questions share a call
    for said, cost in session.exec(query.execution_options(yield_per=5000)):
        verdict = verdicts[said.item_id][said.judge_id]
        verdict.parts[said.part] = said.value
        verdict.failed |= said.error is not None
        if said.error is None:
            verdict.costs.append(0.0 if (said.judge_id, said.reply_id) in paid_for else cost)
            paid_for.add((said.judge_id, said.reply_id))
    judged = {
        item.id: JudgedItem(item, exact_group(item.content), dict(verdicts[item.id]))
        for batch in batches(sorted(verdicts))
        for item in session.exec(select(Item).where(col(Item.id).in_(batch)).order_by(col(Item.id)))
    }
    for verdict in (each for own in verdicts.values() for each in own.values()):
        if readable := {part: value for part, value in verdict.parts.items() if value is not None}:
            whole = len(readable) == len(verdict.parts)
            verdict.value = judging.from_findings(readable, task.scheme) if whole else None
    rows = {each.item.id: each for each in load_rows(session, task, list(judged))}
    others = [each.item for each in judged.values() if each.item.id not in rows]
    hidden = held_out_items(session, task.id) | repeating_held_out(session, task.id, others)
    judged = {item_id: each for item_id, each in judged.items() if item_id not in hidden}
    sources = Counter[str]()
    for sampled in rows.values():
        if sampled.row.state == State.DROPPED or (
            task.asked and sampled.row.why == Cause.NOT_ASKED
        ):
            del judged[sampled.item.id]
            continue
        own = judged[sampled.item.id]
        own.group, own.stratum = sampled.row.group or own.group, sampled.row.stratum
        own.people = peoples_choice(task, sampled)
        # Leaving out the rows that people dispute would leave out the close calls.
        values = [own.people] if own.people else task.values_of(sampled.labels)
        if values:
            own.outcome = fmean(judging.outcome(each, task.scheme) for each in values)
            sources.update([each.source for each in sampled.labels] or ["key"])
    held_out = len(verdicts.keys() & hidden)
    return JudgedTask(task, judging, judges, list(judged.values()), sources, held_out)
