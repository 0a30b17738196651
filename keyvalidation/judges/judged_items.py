"""A task's judged items, with what people and each judge said of them."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from statistics import fmean

from sqlmodel import Session, col, select

from keyvalidation.checks.questions import YES
from keyvalidation.content.types import exact_group
from keyvalidation.inference.catalog import Identity
from keyvalidation.inference.judging import family_mean
from keyvalidation.judges.pair_results import peoples_choice
from keyvalidation.judges.roster import judging_of, task_judges
from keyvalidation.questions.base import Judging
from keyvalidation.store.tables import Cause, Item, Judge, Judgement, Reply, State
from keyvalidation.tasks.current import CurrentTask
from keyvalidation.tasks.rows import load_items, load_rows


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
    query = select(Judgement, Reply.cost).outerjoin(Reply).where(col(Judgement.voided_by).is_(None))
    query = query.where(col(Judgement.judge_id).in_([each.id for each in judges]))
    paid_for: set[tuple[int, int | None]] = set()  # equal questions share a call
    for said, cost in session.exec(query.execution_options(yield_per=5000)):
        verdict = verdicts[said.item_id][said.judge_id]
        if not said.part:
            verdict.parts[""] = task.named(said.value)
        elif verdict.parts.get(part := task.choices.names.get(said.part, said.part)) != YES:
            verdict.parts[part] = said.value  # merged labels apply if either did
        verdict.failed |= said.error is not None
        if said.error is None:
            verdict.costs.append(0.0 if (said.judge_id, said.reply_id) in paid_for else cost)
            paid_for.add((said.judge_id, said.reply_id))
    judged = {
        item.id: JudgedItem(item, exact_group(item.content), dict(verdicts[item.id]))
        for item in load_items(session, task, sorted(verdicts))
    }
    for verdict in (each for own in verdicts.values() for each in own.values()):
        if readable := {part: value for part, value in verdict.parts.items() if value is not None}:
            whole = len(readable) == len(verdict.parts)
            verdict.value = judging.from_findings(readable, task.scheme) if whole else None
    held_out, sources = len(verdicts) - len(judged), Counter[str]()
    for sampled in load_rows(session, task, list(judged)):
        is_unasked = task.asked and sampled.row.why == Cause.NOT_ASKED
        if is_unasked or sampled.row.state == State.DROPPED:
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
    return JudgedTask(task, judging, judges, list(judged.values()), sources, held_out)
