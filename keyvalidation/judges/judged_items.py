"""A task's judged items, with what people and each judge said of them."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple

from sqlmodel import Session

from keyvalidation.content.types import exact_group
from keyvalidation.grading.judging.models import family_mean
from keyvalidation.grading.judging.roster import judging_of, task_judges, tuned_groups
from keyvalidation.grading.judging.verdicts import JudgeVerdict, read_verdicts
from keyvalidation.inference.catalog import Identity
from keyvalidation.judges.faults import FaultRule, fault_rule
from keyvalidation.judges.pair_results import peoples_choice
from keyvalidation.questions.base import Judging
from keyvalidation.store.tables import PICKED, Cause, Item, Judge, State
from keyvalidation.tasks.access import Access
from keyvalidation.tasks.current import CurrentTask
from keyvalidation.tasks.rows import RowWithLabels, load_items, load_rows


@dataclass
class JudgedItem:
    item: Item
    group: str
    verdicts: dict[int, JudgeVerdict]  # by the judge's id
    stratum: str | None = None  # None outside the sample
    people: str | None = None
    outcome: float | None = None  # the people's, which a split decision has too
    labels: Sequence[str] = ()  # what each annotator said, unswayed by any decision
    is_picked: bool = False  # by a judge, for its fault, so it can tune a judge but not measure one
    is_corrected: bool = False  # a decision has overturned the answer that people had settled on


class BesidePeople(NamedTuple):
    """An item with a judge's answer and the people's."""

    judged: JudgedItem
    by_judge: str
    by_people: str


@dataclass(frozen=True)
class JudgedTask:
    task: CurrentTask
    judging: Judging
    faults: FaultRule | None
    judges: list[Judge]
    tuned: Mapping[int, set[str]]  # by the judge's id, the groups that it was tuned on
    items: list[JudgedItem]
    sources: Counter[str]  # of the labels
    held_out: int  # judged items that are left out of `items`

    @property
    def has_worth(self) -> bool:
        """Whether some answers are better than others, so that there are rates and biases."""
        return self.judging.has_worth or self.faults is not None

    @property
    def fails(self) -> Callable[[str], bool] | None:
        """The test of a single response. A pair is won or lost, even if it is a criterion."""
        return self.faults.fails if self.faults and not self.judging.orders else None

    def outcome(self, value: str) -> float:
        if self.fails:
            return float(not self.fails(value))
        return self.judging.outcome(value, self.task.scheme)

    def worth(self, value: str) -> float:
        if self.judging.has_worth:
            return self.judging.worth(value, self.task.scheme)
        return self.outcome(value)

    def is_right(self, by_judge: str | None, by_people: str) -> bool:
        """Where responses pass or fail, only that counts. An unreadable verdict is never right."""
        if self.fails and by_judge is not None:
            return self.fails(by_judge) == self.fails(by_people)
        return by_judge == by_people

    def mean_outcome(self, judged: JudgedItem) -> float | None:
        outcomes = {
            Identity(**judge.identity): self.outcome(verdict.value)
            for judge in self.judges
            if (verdict := judged.verdicts.get(judge.id)) and verdict.value is not None
        }
        return family_mean(outcomes) if outcomes else None

    def beside_people(self, judge: Judge) -> list[BesidePeople]:
        """List the rows that measure a judge: it and people answered, and it was not tuned on them."""
        return [
            BesidePeople(each, verdict.value, each.people)
            for each in self.items
            if each.people is not None and not each.is_picked
            if each.group not in self.tuned[judge.id]
            if (verdict := each.verdicts.get(judge.id)) and verdict.value is not None
        ]


def load_judged_task(
    session: Session,
    task: CurrentTask,
    judges: list[Judge] | None = None,
    item_ids: Sequence[int] | None = None,
    access: Access | None = None,
) -> JudgedTask:
    """Load the judges' verdicts. Without `access`, those on held-out items are only counted."""
    judges = task_judges(session, task) if judges is None else judges
    verdicts = read_verdicts(session, task, judges, item_ids)
    judged = {
        item.id: JudgedItem(item, exact_group(item.content), dict(verdicts[item.id]))
        for item in load_items(session, task, sorted(verdicts), access)
    }
    tuned = {each.id: tuned_groups(session, [each]) for each in judges}
    held_out, sources = len(verdicts) - len(judged), Counter[str]()
    found = JudgedTask(
        task, judging_of(task), fault_rule(task), judges, tuned, [], sources, held_out
    )
    for sampled in load_rows(session, task, list(judged), access):
        if not is_asked(task, sampled):
            del judged[sampled.item.id]
            continue
        own = judged[sampled.item.id]
        own.group, own.stratum = sampled.row.group or own.group, sampled.row.stratum
        own.people, own.is_corrected = peoples_choice(task, sampled), _is_corrected(task, sampled)
        own.labels = task.values_of(sampled.independent_labels)
        own.is_picked = sampled.row.chance == PICKED
        # Leaving out the rows that people dispute would leave out the close calls.
        values = [own.people] if own.people else task.values_of(sampled.labels)
        if values and not own.is_picked:
            own.outcome = fmean(map(found.outcome, values))
            sources.update([each.source for each in sampled.labels] or ["key"])
    return replace(found, items=list(judged.values()))


def is_asked(task: CurrentTask, sampled: RowWithLabels) -> bool:
    """Whether the row is still in the task, and the question applies to it."""
    is_unasked = task.asked and sampled.row.why == Cause.NOT_ASKED
    return not is_unasked and sampled.row.state != State.DROPPED


def _is_corrected(task: CurrentTask, sampled: RowWithLabels) -> bool:
    if not sampled.resolution:
        return False
    first = next(iter(sampled.decisions(task.finding)), sampled.resolution).key
    given = set(task.values_of(sampled.labels) or filter(None, [sampled.item.key]))
    return sampled.row.key != (given.pop() if len(given) == 1 else first)
