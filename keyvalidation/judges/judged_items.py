"""A task's judged items, with what people and each judge said of them."""

from collections import Counter
from dataclasses import dataclass
from statistics import fmean

from sqlmodel import Session

from keyvalidation.content.types import exact_group
from keyvalidation.grading.judging.models import family_mean
from keyvalidation.grading.judging.roster import judging_of, task_judges
from keyvalidation.grading.judging.verdicts import JudgeVerdict, read_verdicts
from keyvalidation.inference.catalog import Identity
from keyvalidation.judges.pair_results import peoples_choice
from keyvalidation.questions.base import Judging
from keyvalidation.store.tables import Cause, Item, Judge, State
from keyvalidation.tasks.current import CurrentTask
from keyvalidation.tasks.rows import load_items, load_rows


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
    verdicts = read_verdicts(session, task, judges)
    judged = {
        item.id: JudgedItem(item, exact_group(item.content), dict(verdicts[item.id]))
        for item in load_items(session, task, sorted(verdicts))
    }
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
