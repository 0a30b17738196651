"""All that is known of a task's judges, and what they say of its models."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from keyvalidation.content.types import Panel
from keyvalidation.errors import AnswerkeyError, require_known
from keyvalidation.grading.judging.roster import authors_in, task_judges
from keyvalidation.inference.catalog import Identity
from keyvalidation.judges import biases
from keyvalidation.judges.judged_items import load_judged_task
from keyvalidation.judges.pair_results import PairResult, preferences_of
from keyvalidation.judges.rates import ModelRate, judged_traffic, model_rates
from keyvalidation.judges.scorecards import Disagreement, Scorecard, scorecard
from keyvalidation.labeling.agreement.rounds import round_agreement
from keyvalidation.stats.estimate import Estimate
from keyvalidation.store.project import Project
from keyvalidation.tasks.current import load_task, read_task
from keyvalidation.tasks.rows import item_id_of, load_items


@dataclass(frozen=True)
class JudgeAssessment:
    """`annotators` and `annotators_alpha` are their agreement with each other."""

    task: str
    paired: bool
    judges: list[Scorecard]
    annotators: Estimate
    annotators_alpha: Estimate
    people_prefer_longer: Estimate | None
    rates: list[ModelRate]
    sources: Counter[str]  # of the labels
    unseen_traffic: float | None  # the share that the labelled rows do not stand for
    held_out: int  # judged items that are left out


@dataclass(frozen=True)
class JudgedPairs:
    results: list[PairResult]
    judges: list[str]
    is_uncontrolled: bool  # some pairs were judged in one order only
    cautions: list[str]
    missing: int  # pairs with no verdict: the call failed, was never made or could not be read
    held_out: int  # judged pairs that are left out


def assess_judges(project: Project, task_name: str, question: str | None = None) -> JudgeAssessment:
    """Measure each judge against people, and rate each model by the judges' verdicts."""
    with project.read() as session:
        task = load_task(session, task_name).about(question)
        judged_task = load_judged_task(session, task)
        annotators = round_agreement(session, task).figures
        traffic = judged_traffic(session, judged_task)
    authors = authors_in(project, task, (each.item.meta for each in judged_task.items))
    settled = [(each, each.people) for each in judged_task.items if each.people]
    return JudgeAssessment(
        task.name,
        bool(judged_task.judging.orders),
        [scorecard(judged_task, judge, authors) for judge in judged_task.judges],
        annotators.percent,
        annotators.alpha,
        biases.prefers_longer(task.kind, settled),
        model_rates(judged_task, traffic) if judged_task.judging.has_worth else [],
        judged_task.sources,
        traffic.unseen if traffic.labelled else None,
        judged_task.held_out,
    )


def differing_items(
    project: Project, task_name: str, card: Scorecard, limit: int = 30, question: str | None = None
) -> Iterator[tuple[Disagreement, list[Panel]]]:
    """Yield items on which a judge and people differ, with both values as a person reads them."""
    with project.read() as session:
        task = load_task(session, task_name).about(question)
        items = [
            (each, next(load_items(session, task, [item_id_of(session, task, each.item)])))
            for each in card.differs[:limit]
        ]
    for each, item in items:
        said = partial(task.kind.values.describe, content=task.content(item))
        yield Disagreement(each.item, said(each.judge), said(each.people)), task.panels(item)


def judge_names(project: Project, task_name: str) -> dict[str, str]:
    """Return each judge's name, and how it is shown."""
    with read_task(project, task_name) as (session, task):
        return {each.name: Identity(**each.identity).shown for each in task_judges(session, task)}


def judged_pairs(project: Project, task_name: str, names: Sequence[str]) -> JudgedPairs:
    """Return what these judges chose, for a ranking."""
    with read_task(project, task_name) as (session, task):
        preferences_of(task)
        if not (known := {each.name: each for each in task_judges(session, task)}):
            raise AnswerkeyError(f"No judge has seen {task.name}.", code="not_judged")
        for name in names:
            require_known("judge", name, known)
        judges = [known[name] for name in dict.fromkeys(names)]
        judged_task = load_judged_task(session, task, judges)
    outcomes = ((each, judged_task.mean_outcome(each)) for each in judged_task.items)
    pair_results = [
        PairResult.of(task, each.item, each.group, 0.5 if abs(mean - 0.5) < 1e-9 else round(mean))
        for each, mean in outcomes
        if mean is not None
    ]
    verdicts = (own for each in judged_task.items for own in each.verdicts.values())
    return JudgedPairs(
        pair_results,
        [Identity(**each.identity).shown for each in judges],
        any(judged_task.judging.orders - own.parts.keys() for own in verdicts),
        [each.caution for each in judges if each.caution],
        len(judged_task.items) - len(pair_results),
        judged_task.held_out,
    )
