"""A task's judged items, with what people and each judge said of them."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from statistics import fmean

from sqlmodel import Session, col, select

from keyvalidation.evaluation.bouts import peoples_choice
from keyvalidation.evaluation.judges.panel import task_judges
from keyvalidation.intake.groups import exact_group
from keyvalidation.kinds.sides import HELDOUT
from keyvalidation.labeling.cases import load_cases
from keyvalidation.models.catalog import Identity
from keyvalidation.store.database import batches
from keyvalidation.store.tables import Item, Judge, Judgement, Reply, State
from keyvalidation.store.tasks import CurrentTask
from keyvalidation.sweeps.judging import family_mean


@dataclass
class Opinion:
    """`parts` has a finding for each order or criterion. `value` is what they come to, if anything."""

    parts: dict[str, str | None] = field(default_factory=dict)
    costs: list[float | None] = field(default_factory=list)
    failed: bool = False
    value: str | None = None


@dataclass
class Heard:
    item: Item
    group: str
    opinions: dict[int, Opinion]  # by the judge's id
    stratum: str | None = None  # None outside the sample
    held_out: bool = False
    people: str | None = None
    outcome: float | None = None  # the people's, which a split decision has too


@dataclass(frozen=True)
class Hearing:
    task: CurrentTask
    judges: list[Judge]
    items: list[Heard]
    sources: Counter[str]  # of the labels

    def panel_outcome(self, heard: Heard) -> float | None:
        outcomes = {
            Identity(**judge.identity): self.task.kind.outcome(opinion.value, self.task.scheme)
            for judge in self.judges
            if (opinion := heard.opinions.get(judge.id)) and opinion.value is not None
        }
        return family_mean(outcomes) if outcomes else None


def load_hearing(session: Session, task: CurrentTask, judges: list[Judge] | None = None) -> Hearing:
    judges = task_judges(session, task) if judges is None else judges
    opinions: dict[int, dict[int, Opinion]] = defaultdict(lambda: defaultdict(Opinion))
    query = (
        select(Judgement, Reply.cost)
        .outerjoin(Reply)
        .where(col(Judgement.judge_id).in_([each.id for each in judges]))
    )
    for said, cost in session.exec(query.execution_options(yield_per=5000)):
        opinion = opinions[said.item_id][said.judge_id]
        opinion.parts[said.part] = said.value
        opinion.failed |= said.error is not None
        opinion.costs += [cost] * (said.error is None)
    heard = {
        item.id: Heard(item, exact_group(item.content), dict(opinions[item.id]))
        for batch in batches(sorted(opinions))
        for item in session.exec(select(Item).where(col(Item.id).in_(batch)).order_by(col(Item.id)))
    }
    for opinion in (each for own in opinions.values() for each in own.values()):
        if readable := {part: value for part, value in opinion.parts.items() if value is not None}:
            whole = len(readable) == len(opinion.parts)
            opinion.value = task.kind.from_findings(readable, task.scheme) if whole else None
    sources = Counter[str]()
    for case in load_cases(session, task, list(heard)):
        if case.row.state == State.DROPPED:
            del heard[case.item.id]
            continue
        own = heard[case.item.id]
        own.group, own.stratum, own.held_out = (
            case.row.group or own.group,
            case.row.stratum,
            case.row.side == HELDOUT,
        )
        own.people = peoples_choice(task, case)
        # Leaving out the rows that people dispute would leave out the close calls.
        values = [own.people] if own.people else [each.value for each in case.labels if each.value]
        if values:
            own.outcome = fmean(task.kind.outcome(each, task.scheme) for each in values)
            sources.update([each.source for each in case.labels] or ["key"])
    return Hearing(task, judges, list(heard.values()), sources)
