"""A report card for one judge."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any

from sqlmodel import Session

from keyvalidation.content.types import Content
from keyvalidation.grading.judging import roster
from keyvalidation.grading.judging.verdicts import JudgeVerdict
from keyvalidation.inference.catalog import Identity
from keyvalidation.judges import biases
from keyvalidation.judges.figures import agreement_on, beats_guessing, error_rates, rows_behind
from keyvalidation.judges.judged_items import BesidePeople, JudgedItem, JudgedTask
from keyvalidation.stats.detection import ErrorRates
from keyvalidation.stats.estimate import Estimate, student
from keyvalidation.stats.rates import grouped_rate
from keyvalidation.store.tables import Judge
from keyvalidation.wording import marked

VERDICT_STATES = ("consistent", "flipped", "uncontrolled", "unreadable", "failed")


@dataclass(frozen=True)
class Disagreement:
    item: str
    judge: str
    people: str


@dataclass(frozen=True)
class Guess:
    """The people's commonest answer, and how often always giving it agrees with them."""

    value: str
    answer: str  # as a person reads it
    agreement: Estimate


@dataclass(frozen=True)
class Scorecard:
    """Each item is in one of the five counts. Where order does not apply, a verdict is `consistent`.

    All that sets the judge beside people counts only the rows that it was not tuned on.
    """

    judge: str
    question: str | None
    version: int
    family: str | None
    simulated: bool
    recorded: bool
    errors: ErrorRates | None  # where an answer can be said to fail
    beats_guessing: bool
    guessing: Guess | None
    up_to_date: bool
    tuned_rows: int  # that people have settled, and that are left out
    tries: int  # at the measuring rows, by all of its versions
    corrected_labels: int  # that agree with it since a decision overturned them
    consistent: int
    flipped: int
    uncontrolled: int  # recorded in one order only
    unreadable: int
    failed: int
    compared: int  # items with both its verdict and the people's
    agreed: int
    agreement: Estimate
    alpha: Estimate
    consistency: Estimate | None
    first_slot: Estimate | None
    first_slot_chosen: int
    choices: int
    prefers_longer: Estimate | None
    leans: dict[str, Estimate]
    flags: list[str]
    cost: float | None
    cost_per_item: Estimate
    differs: list[Disagreement]
    caution: str | None
    max_length: int | None  # of what it saw of each response

    @property
    def shown(self) -> str:
        return marked(self.judge, self.simulated)

    @property
    def reference(self) -> str:
        return f"{self.judge}@{self.version}"


def scorecard(
    session: Session, judged_task: JudgedTask, judge: Judge, authors: Mapping[str, Identity]
) -> Scorecard:
    task, identity = judged_task.task, Identity(**judge.identity)
    judged_items = [each for each in judged_task.items if judge.id in each.verdicts]
    orders = judged_task.judging.orders
    states = [_state(each.verdicts[judge.id], orders) for each in judged_items]
    said = ((each, each.verdicts[judge.id].value) for each in judged_items)
    valued = [(each, value) for each, value in said if value is not None]
    both = judged_task.beside_people(judge)
    figures, errors = agreement_on(judged_task, both), error_rates(judged_task, both)
    tuned = [each for each in judged_items if each.group in judged_task.tuned[judge.id]]
    slot, firsts, choices = biases.first_slot(judged_items, judge.id, orders)
    is_related = {name: identity.shares_family_with(each) for name, each in authors.items()}
    leans = biases.leanings(judged_task, both, is_related)
    ordered = [
        (each.group, state == "consistent")
        for each, state in zip(judged_items, states, strict=True)
        if state in VERDICT_STATES[:2]
    ]
    counts: dict[str, Any] = {state: states.count(state) for state in VERDICT_STATES}
    costs = _costs(judged_items, judge.id)
    return Scorecard(
        judge=judge.name,
        question=task.asked_name or None,
        version=judge.version,
        family=identity.family,
        simulated=identity.simulated,
        recorded=judge.terms == roster.RECORDED,
        errors=errors,
        beats_guessing=beats_guessing(errors, figures),
        guessing=_guess(judged_task, both),
        up_to_date=roster.is_up_to_date(session, task, judge),
        tuned_rows=sum(each.people is not None for each in tuned),
        tries=roster.tries_of(session, task, judge.name),
        corrected_labels=sum(
            each.is_corrected and judged_task.is_right(*answers) for each, *answers in both
        ),
        **counts,
        compared=len(both),
        agreed=len(rows_behind(judged_task, both, "agreed")),
        agreement=figures.percent,
        alpha=figures.alpha,
        consistency=grouped_rate(ordered) if orders else None,
        first_slot=slot.size if orders else None,
        first_slot_chosen=firsts,
        choices=choices,
        prefers_longer=biases.prefers_longer(task.kind, [each[:2] for each in both] or valued),
        leans={name: each.size for name, each in leans.items()},
        flags=biases.flagged({biases.FIRST_SLOT: slot, **leans}),
        cost=sum(costs) if costs else None,
        cost_per_item=_mean(costs),
        caution=judge.caution,
        max_length=judge.max_length,
        differs=[
            Disagreement(each.item.name, value, people)
            for each, value, people in rows_behind(judged_task, both, "differs")
        ],
    )


def _guess(judged_task: JudgedTask, both: Sequence[BesidePeople]) -> Guess | None:
    if not both:
        return None
    answer = Counter(sorted(each.by_people for each in both)).most_common(1)[0][0]
    always = [each._replace(by_judge=answer) for each in both]
    shown = judged_task.task.kind.values.describe(answer, Content(""))
    return Guess(answer, shown, agreement_on(judged_task, always).percent)


def _state(verdict: JudgeVerdict, orders: Sequence[str]) -> str:
    if verdict.value is None:
        return "failed" if verdict.error else "unreadable"
    if not all(order in verdict.parts for order in orders):
        return "uncontrolled"
    return "flipped" if len({verdict.parts[order] for order in orders}) > 1 else "consistent"


def _costs(judged_items: list[JudgedItem], judge: int) -> list[float]:
    """The cost of each item, or no costs at all if any is unknown."""
    costs = [each.verdicts[judge].costs for each in judged_items]
    if any(None in own for own in costs):
        return []
    return [sum(filter(None, own)) for own in costs if own]


def _mean(costs: list[float]) -> Estimate:
    if len(costs) < 2:
        return Estimate.undefined("the cost is unknown")
    mean, half = fmean(costs), student(len(costs) - 1) * stdev(costs) / len(costs) ** 0.5
    return Estimate(mean, max(mean - half, 0), mean + half)
