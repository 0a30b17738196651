"""All that is known of a task's judges, and what they say of its models."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlmodel import Session

from keyvalidation.errors import AnswerkeyError, require_known
from keyvalidation.grading.judging.roster import authors_in, judged_questions, task_judges
from keyvalidation.inference.catalog import Identity
from keyvalidation.judges import biases
from keyvalidation.judges.faults import FaultRule
from keyvalidation.judges.figures import annotators_errors
from keyvalidation.judges.judged_items import JudgedTask, load_judged_task
from keyvalidation.judges.pair_results import PairResult, preferences_of
from keyvalidation.judges.rates import ModelRate, judged_traffic, model_rates
from keyvalidation.judges.scorecards import Scorecard, scorecard
from keyvalidation.labeling.agreement.rounds import round_agreement
from keyvalidation.stats.detection import ErrorRates
from keyvalidation.stats.estimate import Estimate
from keyvalidation.store.project import Project
from keyvalidation.tasks.current import CurrentTask, read_task


@dataclass(frozen=True)
class JudgeAssessment:
    """The judges of one question. The `annotators` figures set annotators beside each other."""

    task: str
    question: str | None
    paired: bool
    faults: FaultRule | None
    judges: list[Scorecard]
    annotators: Estimate
    annotators_alpha: Estimate
    annotators_errors: ErrorRates | None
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


def assess_judges(
    project: Project, task_name: str, question: str | None = None
) -> list[JudgeAssessment]:
    """Measure each judge against people on the question, or else on each that judges are asked."""
    with read_task(project, task_name) as (session, task):
        asked = judged_questions(task, question)
        if not (question or asked[0].kind.judging):
            asked = [own for own in task.questions.values() if task_judges(session, own)] or asked
        return [_assess(project, session, each) for each in asked]


def _assess(project: Project, session: Session, task: CurrentTask) -> JudgeAssessment:
    judged_task = load_judged_task(session, task)
    annotators = round_agreement(session, task).figures
    authors = authors_in(project, task, (each.item.meta for each in judged_task.items))
    settled = [(each, each.people) for each in judged_task.items if each.people]
    untuned = _without_tuning_labels(judged_task)
    traffic = judged_traffic(session, untuned)
    return JudgeAssessment(
        task.name,
        task.asked_name or None,
        bool(judged_task.judging.orders),
        judged_task.faults,
        [scorecard(session, judged_task, judge, authors) for judge in judged_task.judges],
        annotators.percent,
        annotators.alpha,
        annotators_errors(judged_task),
        biases.prefers_longer(task.kind, settled),
        model_rates(untuned, traffic) if judged_task.has_worth else [],
        judged_task.sources,
        traffic.unseen if traffic.labelled else None,
        judged_task.held_out,
    )


def _without_tuning_labels(judged_task: JudgedTask) -> JudgedTask:
    """A judge errs less where it was tuned, so those labels would correct its rates too little."""
    tuned = set[str]().union(*judged_task.tuned.values())
    items = [replace(one, outcome=None) if one.group in tuned else one for one in judged_task.items]
    return replace(judged_task, items=items)


def judge_names(project: Project, task_name: str) -> dict[str, str]:
    """Return each judge's name, and how it is shown."""
    with read_task(project, task_name) as (session, task):
        judges = task_judges(session, task.on_pairs)
        return {each.name: Identity(**each.identity).shown for each in judges}


def judged_pairs(project: Project, task_name: str, names: Sequence[str]) -> JudgedPairs:
    """Return what these judges chose, for a ranking."""
    with read_task(project, task_name) as (session, task):
        preferences_of(task := task.on_pairs)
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
